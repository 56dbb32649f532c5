# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: script/sweep-fixed
description: the same script, with the UID and resourceVersion as preconditions
given: [given.yaml]
command: [./sweep-fixed.sh]
