# Scenario files that must be refused, and words that the error must have.
# beyondSchema marks what a JSON Schema cannot see.
- text: "# nothing\n"
  want: 's.yaml: the file is empty'
- text: "- a\n"
  want: 'this is a list, and a scenario file is a map'
- text: "command: ls\n"
  want: '"version: 1" is missing'
- text: "version: 2\nnovel: 1\n"
  want: 's.yaml:1: version: this racer reads version 1, and the file is of version 2'
- text: "version: '1'\ncommand: ls\n"
  want: 's.yaml:1: version: it must be the number 1'
- text: "version: 1\n"
  want: '"command" is missing'
- text: "apiVersion: v1\nkind: Pod\n"
  want: 'this is a Kubernetes manifest'
- text: "{\"version\": 1, \"finding\": {}, \"case\": {}}"
  want: 'this is a trace'
- text: "version: 1\ncommand: exit 0\n---\nversion: 1\ncommand: exit 0\n"
  want: 'it has 2 documents'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\ncommand: ls\n"
  want: 's.yaml:3 (document 1): duplicate key "command"'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\ngven: []\n"
  want: 's.yaml:3: gven: unknown key; did you mean "given"?'
- text: "version: 1\ncommand: exit 0\nprotect-strangers: true\n"
  want: 'did you mean "protectStrangers"?'
- text: "version: 1\ncommand: exit 0\nprotect:\n  - name: a\n    colour: b\n"
  want: 's.yaml:5: protect[0].colour: unknown key; want one of fields, kind,'
- text: "{\n\t\"version\": 1,\n\t\"faults\": \"no\"\n}"
  want: 's.yaml:3: faults: this is a string, and must be a boolean'
- text: "version: 1\ncommand:\n  - sleep\n  - 010\n"
  want: 's.yaml:4: command[1]: this is a whole number, and must be a string; put it in quotes'
- text: "version: 1\ncommand: []\n"
  want: 'the command is empty'
- text: "version: 1\ncommand: [no-such-program]\n"
  want: 's.yaml:2: command: the command "no-such-program" cannot be run: it is not on PATH'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nenv: {A: yes}\n"
  want: 'env.A: this is a boolean, and must be a string; put it in quotes'
- text: "version: 1\ncommand: exit 0\nenv: {KUBECONFIG: x}\n"
  want: 'env.KUBECONFIG: commands do not get this variable'
- text: "version: 1\ncommand: exit 0\ngiven: a.yaml\n"
  want: 'must be a list; put it in [ ]'
- text: "version: 1\ncommand: exit 0\ngiven: [gone.yaml]\n"
  want: 's.yaml:3: given: testdata/v1/gone.yaml: no such file'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\ngiven: [widget.yaml]\n"
  want: 'widget.yaml:1 (document 1): Widget big: unknown kind'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\ngiven:\n  - {apiVersion: v1}\n"
  want: 's.yaml:4: given[0]: "kind" is missing'
- text: "version: 1\ncommand: exit 0\ngiven:\n  - {apiVersion: v1, kind: Secret, metadata: {name: a}, dta: {}}\n"
  want: 's.yaml:4 (given[0]): Secret a: unknown field "dta"'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\ncrds: [widget.yaml]\n"
  want: 'there is no CustomResourceDefinition'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nexpect: [lost-writes]\n"
  want: 'expect[0]: unknown value "lost-writes"; did you mean "lost-write"?'
- text: "version: 1\ncommand: exit 0\nonlyMoves: [jump]\n"
  want: 'want one of recreate,'
- text: "version: 1\ncommand: exit 0\nbackend: kind\n"
  want: 'want one of fake, envtest'
- text: "version: 1\ncommand: exit 0\nallow: [{kind: leaked}]\n"
  want: 'allow[0]: "reason" is missing'
- text: "version: 1\ncommand: exit 0\ntimeout: soon\n"
  want: 'is not a length of time'
- text: "version: 1\ncommand: exit 0\nattempts: 0\n"
  want: 'attempts: want 1 to 100'
- text: "version: 1\ncommand: exit 0\nprotect: [{kind: confgmap}]\n"
  want: 's.yaml:3: protect[0]: unknown kind "confgmap"; did you mean "ConfigMap"?'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nprotect: [{kind: Gizmo}]\n"
  want: 'give its CRD or write Kind.group'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nprotect: [{labels: 'a in'}]\n"
  want: 'protect[0]: labels "a in"'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nprotect: [{fields: ['a[']}]\n"
  want: 's.yaml:3: protect[0]:'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nown: [{fields: [a]}]\n"
  want: 'takes no "fields"'
- text: "version: 1\ncommand: exit 0\nmoves: [{name: a, patch: {}}]\n"
  want: 'either "target" and "patch", or "manifest"'
- text: "version: 1\ncommand: exit 0\nmoves: [{name: a, target: {kind: Pod}, patch: {}}]\n"
  want: 'moves[0].target: it needs an "apiVersion"'
- text: "version: 1\ncommand: exit 0\nmoves: [{name: a, manifest: widget.yaml}, {name: a, manifest: widget.yaml}]\n"
  want: 'two moves are named "a"'
  beyondSchema: true
- text: "version: 1\ncommand: exit 0\nmoves: [{name: a, manifest: {apiVersion: v1, kind: Pod}}]\n"
  want: '(moves[0].manifest): Pod: metadata.name is missing'
  beyondSchema: true
