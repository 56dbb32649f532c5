# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: shell-controller/mirror
description: a controller in sh does not watch the object that it writes
given: [given.yaml]
command: [./mirror.sh]
untilQuiet: true
# Each run takes a second or more, so this keeps to the moves that people make most.
onlyMoves: [edit, delete]
expect: [not-woken]
