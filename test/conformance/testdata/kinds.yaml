# A valid object of each stored kind that a real server serves by default.
# change is a valid merge patch outside metadata and status; status is a valid status.
shared:
  - &pod {containers: [{name: c, image: i}]}
  - &template {metadata: {labels: {a: b}}, spec: *pod}
  - &workload {selector: {matchLabels: {a: b}}, template: *template}
  - &job {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}
  - &slower {spec: {minReadySeconds: 5}}
  - &conditions {conditions: [{type: A, status: "True", reason: R, message: m, lastTransitionTime: "2020-01-01T00:00:00Z"}]}
  - &webhooks {webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: none, name: none}}}]}
  - &subjects {subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: u}]}
  - &binding {roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: r}}
  - &rules {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  - &autoscaler {spec: {maxReplicas: 2, minReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}
samples:
  v1/ConfigMap: {change: {data: {a: b}}}
  v1/Endpoints: {change: {subsets: [{addresses: [{ip: 10.1.1.1}], ports: [{port: 80}]}]}}
  v1/Event: {object: {involvedObject: {kind: Pod, namespace: default, name: p}}, change: {count: 2}}
  v1/LimitRange: {change: {spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 9Gi}}]}}}
  v1/Namespace: {status: *conditions}
  v1/Node: {change: {spec: {unschedulable: true}}, status: {phase: Running}}
  v1/PersistentVolume:
    object: {spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /x}}}
    change: {spec: {capacity: {storage: 2Gi}}}
    status: {phase: Available}
  v1/PersistentVolumeClaim:
    object: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    change: {spec: {volumeName: v}}
    status: {phase: Bound}
  v1/Pod: {object: {spec: {nodeName: node, containers: [{name: c, image: i}]}}, change: {spec: {activeDeadlineSeconds: 5}}, status: {phase: Running}}
  v1/PodTemplate: {object: {template: *template}, change: {template: {spec: {hostname: h}}}}
  v1/ReplicationController: {object: {metadata: {labels: {a: b}}, spec: {selector: {a: b}, template: *template}}, change: *slower, status: {replicas: 1}}
  v1/ResourceQuota: {change: {spec: {hard: {pods: "9"}}}, status: {used: {pods: "1"}}}
  v1/Secret: {change: {stringData: {a: b}}}
  v1/Service: {object: {spec: {clusterIP: None}}, change: {spec: {publishNotReadyAddresses: true}}, status: *conditions}
  v1/ServiceAccount: {change: {automountServiceAccountToken: false}}
  apps/v1/ControllerRevision: {object: {data: {a: b}, revision: 1}, change: {revision: 2}}
  apps/v1/DaemonSet: {object: {metadata: {annotations: {deprecated.daemonset.template.generation: "1"}}, spec: *workload}, change: *slower, status: {numberReady: 1}}
  apps/v1/Deployment: {object: {spec: *workload}, change: *slower, status: {replicas: 1}}
  apps/v1/ReplicaSet: {object: {spec: *workload}, change: *slower, status: {replicas: 1}}
  apps/v1/StatefulSet: {object: {spec: *workload}, change: *slower, status: {replicas: 1}}
  events.k8s.io/v1/Event:
    object: {eventTime: "2020-01-01T00:00:00.000000Z", type: Normal, reason: R, action: A, reportingController: a.b/c, reportingInstance: i, regarding: {kind: Pod, namespace: default, name: p}}
    change: {series: {count: 2, lastObservedTime: "2020-01-01T00:00:01.000000Z"}}
  autoscaling/v1/HorizontalPodAutoscaler: {object: *autoscaler, change: {spec: {maxReplicas: 3}}, status: {desiredReplicas: 1}}
  autoscaling/v2/HorizontalPodAutoscaler: {object: *autoscaler, change: {spec: {maxReplicas: 3}}, status: {desiredReplicas: 1}}
  batch/v1/CronJob: {object: {spec: {schedule: "@daily", jobTemplate: {spec: *job}}}, change: {spec: {suspend: true}}, status: {lastScheduleTime: "2020-01-01T00:00:00Z"}}
  batch/v1/Job: {object: {metadata: {labels: {a: b}}, spec: *job}, change: {spec: {parallelism: 2}}, status: {active: 1}}
  certificates.k8s.io/v1/CertificateSigningRequest:
    object: {spec: {signerName: example.com/s, usages: [client auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQU5oUTJJbmtsNzNpRXlGMQpCWDQvakZmOU9ZNThYUlNycVFCTEZnR3Z6Sis2b0FBd0JRWURLMlZ3QTBFQXgvNGM0dG91TUM0bHFwY3k5bE4wCjF0MTJpNXB3TlVPdFNRRUFGN3VVVmxuS3lzdGh3Q21pZmtLa0N5a1I0R3BQTHd0OVBIUVg1S3U1Z29YZDVxNSsKREE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}}
    status: {conditions: [{type: A, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z", lastUpdateTime: "2020-01-01T00:00:00Z"}]}
  networking.k8s.io/v1/IPAddress: {names: [10.9.9.1, 10.9.9.2], object: {spec: {parentRef: {group: example.com, resource: things, name: t}}}}
  networking.k8s.io/v1/Ingress:
    object: {spec: {defaultBackend: {service: {name: s, port: {number: 80}}}}}
    change: {spec: {ingressClassName: c}}
    status: {loadBalancer: {ingress: [{hostname: h}]}}
  networking.k8s.io/v1/IngressClass: {object: {spec: {controller: example.com/c}}, change: {spec: {parameters: {kind: K, name: p}}}}
  networking.k8s.io/v1/NetworkPolicy: {change: {spec: {podSelector: {matchLabels: {a: b}}}}}
  networking.k8s.io/v1/ServiceCIDR: {object: {spec: {cidrs: [10.9.0.0/24]}}, status: *conditions}
  policy/v1/PodDisruptionBudget: {change: {spec: {minAvailable: 1}}, status: {expectedPods: 1}}
  rbac.authorization.k8s.io/v1/ClusterRole: {change: *rules}
  rbac.authorization.k8s.io/v1/ClusterRoleBinding: {object: *binding, change: *subjects}
  rbac.authorization.k8s.io/v1/Role: {change: *rules}
  rbac.authorization.k8s.io/v1/RoleBinding: {object: *binding, change: *subjects}
  storage.k8s.io/v1/CSIDriver: {change: {spec: {requiresRepublish: true}}}
  storage.k8s.io/v1/CSINode: {change: {spec: {drivers: [{name: d, nodeID: i}]}}}
  storage.k8s.io/v1/CSIStorageCapacity: {object: {storageClassName: c}, change: {capacity: 1Gi}}
  storage.k8s.io/v1/StorageClass: {object: {provisioner: example.com/p}, change: {allowVolumeExpansion: true}}
  storage.k8s.io/v1/VolumeAttachment: {object: {spec: {attacher: a, nodeName: node, source: {persistentVolumeName: v}}}, status: {attached: true}}
  storage.k8s.io/v1/VolumeAttributesClass: {object: {driverName: d, parameters: {a: b}}}
  admissionregistration.k8s.io/v1/MutatingWebhookConfiguration: {change: *webhooks}
  admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration: {change: *webhooks}
  admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy:
    object: {spec: {matchConstraints: {resourceRules: [{apiGroups: [none], apiVersions: [v1], resources: [none], operations: [CREATE]}]}, validations: [{expression: "true"}]}}
    change: {spec: {failurePolicy: Ignore}}
    status: {observedGeneration: 1}
  admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding: {object: {spec: {policyName: p, validationActions: [Warn]}}, change: {spec: {policyName: q}}}
  scheduling.k8s.io/v1/PriorityClass: {object: {value: 1}, change: {description: d}}
  coordination.k8s.io/v1/Lease: {change: {spec: {holderIdentity: h}}}
  node.k8s.io/v1/RuntimeClass: {object: {handler: h}, change: {scheduling: {nodeSelector: {a: b}}}}
  discovery.k8s.io/v1/EndpointSlice: {object: {addressType: IPv4}, change: {endpoints: [{addresses: [10.1.1.1]}]}}
  resource.k8s.io/v1/DeviceClass: {change: {spec: {selectors: [{cel: {expression: "true"}}]}}}
  resource.k8s.io/v1/ResourceClaim: {status: {allocation: {nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node]}]}]}}}}
  resource.k8s.io/v1/ResourceClaimTemplate: {}
  resource.k8s.io/v1/ResourceSlice: {object: {spec: {driver: d.example.com, nodeName: node, pool: {name: p, resourceSliceCount: 1}}}, change: {spec: {pool: {generation: 2}}}}
  flowcontrol.apiserver.k8s.io/v1/FlowSchema: {object: {spec: {priorityLevelConfiguration: {name: p}}}, change: {spec: {matchingPrecedence: 900}}, status: *conditions}
  flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration:
    object: {spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
    change: {spec: {limited: {lendablePercent: 5}}}
    status: *conditions
