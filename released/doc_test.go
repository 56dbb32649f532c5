// Package released tests that the files which a release stored still open and replay.
//
// testdata has a folder for each release, named for its commit. That release's own
// code wrote the files, from the scenarios in this package, and they are never
// rewritten. To add a folder, list what its traces can hold in coverage_test.go, add
// scenarios for that, and run this at the release, with a scenario file in FOLDER:
//
//	go test -c -o BIN/racer . && ln -s racer BIN/prune
//	cd FOLDER && export PATH=BIN:$PATH
//	racer run --depth 2 --out out
//	racer run --depth 2 --write-baseline baseline.json
//	racer run --out out-of-file scenario.yaml
package released_test
