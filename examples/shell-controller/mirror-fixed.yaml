# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: shell-controller/mirror-fixed
description: the same controller, with a watch on the copy
given: [given.yaml]
command: [./mirror-fixed.sh]
untilQuiet: true
# Each run takes a second or more, so this keeps to the moves that people make most.
onlyMoves: [edit, delete]
