version: 1
command: [sh, operator.sh]
env: {every: SECONDS, PATH: FOLDERS}
install: [crd.yaml]
samples: [widget.yaml]
onlyMoves: [delete]
