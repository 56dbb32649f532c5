resources:
  - role.yaml
  - binding.yaml
