version: 1
command: sleep 60
untilQuiet: true
change: exit 0
instances: 2
peers:
- {name: scaler, command: [sleep, "60"], untilQuiet: true}
workloads: true
