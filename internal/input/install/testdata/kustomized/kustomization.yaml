namespace: widgets
namePrefix: w-
resources: [all.yaml]
configMapGenerator:
  - {name: settings, literals: [level=debug]}
