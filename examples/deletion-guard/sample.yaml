# An object for the users to try to delete.
apiVersion: example.com/v1
kind: Vault
metadata:
  name: ledger
  namespace: team
spec:
  size: 10Gi
