# The objects that the table of package kinds is learnt from. Each leaves out
# what it can. A field is tried with the value that it has in every other sample
# of its kind, so a default that depends on another field needs a sample of each
# case, and a field whose values cannot be guessed needs two values.
shared:
  - &containers [{name: c, image: "app:1"}]
  - &labels {labels: {app: web, tier: a}}
  - &template {metadata: *labels, spec: {containers: *containers}}
  - &otherTemplate {metadata: *labels, spec: {containers: [{name: c, image: app, resources: {limits: {cpu: 1}}, ports: [{containerPort: 80}]}], hostNetwork: true}}
  - &task {spec: {restartPolicy: Never, containers: *containers}}
  - &byApp {matchLabels: {app: web}}
  - &byTier {matchLabels: {tier: a}}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &onNode {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
  - &onOtherNode {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}
  - &field {fieldRef: {fieldPath: metadata.name}}
  - &target {apiVersion: apps/v1, kind: Deployment, name: web}
  - &backend {service: {name: web, port: {number: 80}}}
  - &subjects [{kind: User, name: u}, {kind: Group, name: g}, {kind: ServiceAccount, name: s, namespace: default}]
  - &notReady [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]
  - &generation {annotations: {deprecated.daemonset.template.generation: "1"}}
  - &webhooks
    - name: a.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {namespace: none, name: none}}
      rules: [{apiGroups: [none], apiVersions: [v1], resources: [none], operations: [CREATE]}]
  - &fullPod
    initContainers: [{name: init, image: "registry.example:5000/init", resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 500m}}}]
    containers:
      - name: c
        image: app:latest
        ports: [{containerPort: 80}]
        env: [{name: A, valueFrom: *field}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}, {name: C, valueFrom: {secretKeyRef: {name: s, key: k}}}]
        livenessProbe: {httpGet: {port: 80}}
        readinessProbe: {grpc: {port: 81}}
        startupProbe: {tcpSocket: {port: 80}}
        lifecycle: {preStop: {httpGet: {port: 80}}}
      - {name: pinned, image: "app@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
    volumes:
      - {name: bare}
      - {name: map, configMap: {name: m}}
      - {name: secret, secret: {secretName: s}}
      - {name: host, hostPath: {path: /x}}
      - {name: downward, downwardAPI: {items: [{path: p, <<: *field}]}}
      - {name: projected, projected: {sources: [{serviceAccountToken: {path: t}}, {configMap: {name: m}}]}}
      - {name: claim, persistentVolumeClaim: {claimName: c}}
      - {name: ephemeral, ephemeral: {volumeClaimTemplate: {spec: *claim}}}
    serviceAccountName: account
    nodeSelector: {zone: a}
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: *onNode}}
    tolerations: [{key: special, operator: Exists}]
    imagePullSecrets: [{name: s}]
    securityContext: {runAsUser: 1}
    hostAliases: [{ip: 10.1.1.1, hostnames: [h]}]
    dnsConfig: {searches: [example.com]}
    readinessGates: [{conditionType: example.com/ok}]
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
    os: {name: linux}
samples:
  v1/ConfigMap: [{data: {a: b}}]
  v1/Secret: [{stringData: {a: b}}]
  v1/Endpoints: [{subsets: [{addresses: [{ip: 10.1.1.1}], ports: [{port: 80}]}]}]
  v1/Node:
    - {spec: {taints: *notReady}, status: {capacity: {cpu: 1}}}
    - {spec: {taints: *notReady, podCIDR: 10.1.0.0/24, providerID: first}}
    - {spec: {taints: *notReady, podCIDRs: [10.2.0.0/24]}}
    - {spec: {taints: *notReady, podCIDRs: [10.2.0.0/24, "fd00::/64"]}}
  v1/Pod:
    - spec: {containers: *containers}
    - spec: *fullPod
    - spec: {containers: [{name: c, image: "app:2"}], activeDeadlineSeconds: 5, schedulingGates: [{name: example.com/hold}], serviceAccount: old}
    - spec: {containers: *containers, initContainers: [{name: other, image: init}], tolerations: [{key: other, operator: Exists}]}
    - spec: {containers: [{name: c, image: app, ports: [{containerPort: 80}], resources: {limits: {cpu: 1, memory: 1Gi}}}], hostNetwork: true, restartPolicy: Never, dnsPolicy: Default}
  v1/PodTemplate: [{template: {spec: *fullPod}}]
  v1/ReplicationController: [{spec: {template: *template}}, {spec: {template: {metadata: {labels: {app: other}}, spec: {containers: *containers}}}}]
  v1/PersistentVolumeClaim:
    - spec: *claim
    - spec: {accessModes: [ReadOnlyMany], resources: {requests: {storage: 2Gi}}, volumeMode: Block, volumeName: v, storageClassName: fast, selector: *byApp}
    - spec: {<<: *claim, dataSource: {kind: PersistentVolumeClaim, name: a}}
    - spec: {<<: *claim, dataSourceRef: {kind: PersistentVolumeClaim, name: b}}
    - spec: {<<: *claim, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: c}}
    - spec: {<<: *claim, dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: d}}
  v1/PersistentVolume:
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
    - spec: {accessModes: [ReadOnlyMany], capacity: {storage: 2Gi}, hostPath: {path: /b}, volumeMode: Block, persistentVolumeReclaimPolicy: Delete}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: d, volumeHandle: a}}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: d, volumeHandle: b}}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: s, path: /a}}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: s, path: /b}}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}, nodeAffinity: {required: *onNode}}
    - spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /b}, nodeAffinity: {required: *onOtherNode}}
  v1/Service:
    - spec: {ports: [{port: 80}]}
    - spec: {ports: [{port: 81, targetPort: web}], clusterIP: 10.0.0.9, sessionAffinity: ClientIP, externalIPs: [192.0.2.1]}
    - spec: {ports: [{port: 80}], clusterIP: None}
    - spec: {ports: [{port: 80}], clusterIP: None, selector: {app: web}}
    - spec: {ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}], type: NodePort, ipFamilyPolicy: PreferDualStack}
    - spec: {ports: [{port: 80}], type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30001}
    - spec: {ports: [{port: 80}], type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30002, loadBalancerClass: example.com/own}
    - spec: {ports: [{port: 80}], type: LoadBalancer, allocateLoadBalancerNodePorts: false}
    - spec: {ports: [{port: 80}], type: ExternalName, externalName: example.com}
  apps/v1/ControllerRevision: [{data: {a: b}, revision: 1}, {data: {a: c}, revision: 1}]
  apps/v1/Deployment:
    - spec: {selector: *byApp, template: *template}
    - spec: {selector: *byTier, template: *otherTemplate, strategy: {type: Recreate}}
    - spec: {selector: *byApp, template: *template, strategy: {rollingUpdate: {maxSurge: 1}}}
  apps/v1/ReplicaSet: [{spec: {selector: *byApp, template: *template}}, {spec: {selector: *byTier, template: *otherTemplate}}]
  apps/v1/DaemonSet:
    - {metadata: *generation, spec: {selector: *byApp, template: *template}}
    - {metadata: *generation, spec: {selector: *byTier, template: *template, updateStrategy: {type: OnDelete}}}
  apps/v1/StatefulSet:
    - spec: {selector: *byApp, template: *template}
    - spec: {selector: *byTier, template: *otherTemplate, updateStrategy: {type: OnDelete}, podManagementPolicy: Parallel, ordinals: {start: 1}}
    - spec: {selector: *byApp, template: *template, updateStrategy: {type: RollingUpdate}, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}
    - spec: {selector: *byApp, template: *template, updateStrategy: {rollingUpdate: {}}, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}
    - spec: {selector: *byApp, template: *template, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}
  batch/v1/Job:
    - spec: {template: *task}
    - spec: {template: *task, parallelism: 2, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}
    - spec: {template: *task, completionMode: Indexed, completions: 7, parallelism: 2, backoffLimitPerIndex: 1, managedBy: example.com/queue}
    - spec: {template: *task, completionMode: Indexed, completions: 2, successPolicy: {rules: [{succeededCount: 1}]}}
    - spec: {template: {metadata: *labels, <<: *task}, manualSelector: true, selector: *byApp, suspend: true}
    - spec: {template: {metadata: *labels, spec: {restartPolicy: Never, containers: *containers, nodeSelector: {zone: a}}}, manualSelector: true, selector: *byTier}
  batch/v1/CronJob: [{spec: {schedule: "@daily", jobTemplate: {spec: {template: *task}}}}]
  autoscaling/v1/HorizontalPodAutoscaler: [{spec: {maxReplicas: 9, scaleTargetRef: *target}}]
  autoscaling/v2/HorizontalPodAutoscaler:
    - spec: {maxReplicas: 9, scaleTargetRef: *target}
    - spec: {maxReplicas: 9, scaleTargetRef: *target, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
    - spec: {maxReplicas: 9, scaleTargetRef: *target, behavior: {scaleUp: {selectPolicy: Min}}}
  networking.k8s.io/v1/Ingress: [{spec: {defaultBackend: *backend}}, {spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: *backend}]}}]}}]
  networking.k8s.io/v1/IngressClass: [{spec: {controller: example.com/a}}, {spec: {controller: example.com/b, parameters: {kind: K, name: p}}}]
  networking.k8s.io/v1/NetworkPolicy: [{spec: {ingress: [{ports: [{port: 80}]}]}}, {spec: {egress: [{}]}}]
  discovery.k8s.io/v1/EndpointSlice: [{addressType: IPv4, ports: [{port: 80}]}, {addressType: IPv6}]
  policy/v1/PodDisruptionBudget: [{spec: {minAvailable: 1, selector: *byApp}}, {spec: {minAvailable: 2, selector: *byTier}}]
  rbac.authorization.k8s.io/v1/RoleBinding: [{roleRef: {kind: Role, name: a}, subjects: *subjects}, {roleRef: {kind: ClusterRole, name: b}}]
  rbac.authorization.k8s.io/v1/ClusterRoleBinding: [{roleRef: {kind: ClusterRole, name: a}, subjects: *subjects}, {roleRef: {kind: ClusterRole, name: b}}]
  storage.k8s.io/v1/StorageClass:
    - {provisioner: example.com/a}
    - {provisioner: example.com/b, parameters: {a: b}, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer, mountOptions: [ro]}
  storage.k8s.io/v1/CSIDriver: [{spec: {}}, {spec: {volumeLifecycleModes: [Ephemeral], fsGroupPolicy: File}}]
  storage.k8s.io/v1/VolumeAttachment:
    - spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}
    - spec: {attacher: b, nodeName: b, source: {persistentVolumeName: b}}
  storage.k8s.io/v1/CSIStorageCapacity: [{storageClassName: a, nodeTopology: *byApp}, {storageClassName: b, nodeTopology: *byTier}]
  storage.k8s.io/v1/VolumeAttributesClass: [{driverName: a, parameters: {a: b}}, {driverName: b, parameters: {a: c}}]
  scheduling.k8s.io/v1/PriorityClass: [{value: 1}, {value: 2, preemptionPolicy: Never}]
  node.k8s.io/v1/RuntimeClass: [{handler: h}]
  admissionregistration.k8s.io/v1/MutatingWebhookConfiguration: [{webhooks: *webhooks}]
  admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration: [{webhooks: *webhooks}]
