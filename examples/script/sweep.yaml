# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: script/sweep
description: a script lists by label, then deletes by name
given: [given.yaml]
command: [./sweep.sh]
expect: [deleted-replacement, deleted-unowned]
