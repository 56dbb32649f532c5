apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-vaults
spec:
  matchConstraints:
    resourceRules:
      - {operations: [DELETE], apiGroups: [example.com], apiVersions: ["*"], resources: [vaults]}
  validations:
    - expression: >-
        "operators" in request.userInfo.groups ||
        request.userInfo.username in {{ toJson .Values.controllers }} ||
        oldObject.metadata.?annotations[?"example.com/allow-deletion"].orValue("") == "true"
      message: deleting a vault loses its data
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep-vaults
spec:
  policyName: keep-vaults
  validationActions: [Deny]
