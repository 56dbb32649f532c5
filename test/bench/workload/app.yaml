# One app of ordinary size. $APP is its name, and an upgrade changes $RELEASE.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $APP
  namespace: default
  labels:
    app.kubernetes.io/name: $APP
    app.kubernetes.io/part-of: shop
    app.kubernetes.io/managed-by: bench
    app.kubernetes.io/version: "$RELEASE"
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: $APP}
  template:
    metadata:
      labels: {app.kubernetes.io/name: $APP}
      annotations: {kubectl.kubernetes.io/default-container: server}
    spec:
      serviceAccountName: $APP
      nodeSelector: {kubernetes.io/arch: amd64}
      securityContext: {runAsUser: 1000, runAsGroup: 1000}
      tolerations:
        - {key: pool, operator: Equal, value: shop, effect: NoSchedule}
      volumes:
        - {name: settings, configMap: {name: $APP}}
        - {name: scratch, emptyDir: {}}
      containers:
        - name: server
          image: example.com/shop/server:$RELEASE
          args: [serve, "--listen=:8000", --settings=/settings/shop.toml]
          env:
            - {name: REGION, value: north}
            - {name: CURRENCY, value: EUR}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: web, containerPort: 8000, protocol: TCP}
            - {name: admin, containerPort: 8001, protocol: TCP}
          resources:
            requests: {cpu: 250m, memory: 64Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet: {path: /ready, port: admin}
          livenessProbe:
            httpGet: {path: /alive, port: admin}
            periodSeconds: 20
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /settings}
            - {name: scratch, mountPath: /scratch}
        - name: logs
          image: example.com/shop/logs:3
          args: [--follow=/scratch/log]
          resources:
            requests: {cpu: 20m, memory: 16Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: $APP
  namespace: default
  labels:
    app.kubernetes.io/name: $APP
    app.kubernetes.io/part-of: shop
    app.kubernetes.io/managed-by: bench
    app.kubernetes.io/version: "$RELEASE"
spec:
  selector: {app.kubernetes.io/name: $APP}
  ports:
    - {name: web, port: 80, targetPort: web, protocol: TCP}
    - {name: admin, port: 8001, targetPort: admin, protocol: TCP}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: $APP
  namespace: default
  labels:
    app.kubernetes.io/name: $APP
    app.kubernetes.io/part-of: shop
    app.kubernetes.io/managed-by: bench
    app.kubernetes.io/version: "$RELEASE"
data:
  shop.toml: |
    release = $RELEASE
    basket = 50
  theme: light
