package controlplane

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func install(t *testing.T, dir, name, script string) string {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o700))
	path := filepath.Join(dir, name)
	check(t, writeScript(path, "#!/bin/sh\n"+script))
	return path
}

func hideBinaries(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_DATA_HOME", "PATH"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv(assetsVariable, "")
}

func TestFindBinaryPrefersAssetsThenTheStoreThenPath(t *testing.T) {
	hideBinaries(t)
	want := func(name, path string) {
		t.Helper()
		if got := must(FindBinary(name))(t); got != path {
			t.Errorf("got %s, want %s", got, path)
		}
	}
	want("etcd", install(t, os.Getenv("PATH"), "etcd", ""))

	store := must(envtest.SetupEnvtestDefaultBinaryAssetsDirectory())(t)
	platform := "-" + runtime.GOOS + "-" + runtime.GOARCH
	for _, other := range []string{"1.9.0" + platform, "1.34.0-rc.1" + platform, "1.40.0-plan9-mips", "junk" + platform} {
		install(t, filepath.Join(store, other), "etcd", "")
	}
	want("etcd", install(t, filepath.Join(store, "1.34.0"+platform), "etcd", ""))

	assets := t.TempDir()
	t.Chdir(assets)
	t.Setenv(assetsVariable, "relative")
	want("etcd", install(t, filepath.Join(assets, "relative"), "etcd", ""))
	want("helm", install(t, os.Getenv("PATH"), "helm", ""))
}

func TestMissingBinariesComeWithAdvice(t *testing.T) {
	hideBinaries(t)
	_, err := Start(t.Context())
	wantError(t, err, "etcd is not in", "setup-envtest@latest use", "micromamba", "conda-forge")
	if !errors.Is(err, ErrMissing) {
		t.Errorf("%v does not wrap ErrMissing", err)
	}
}

func TestWrongAssetsAreNotPassedOver(t *testing.T) {
	hideBinaries(t)
	assets := t.TempDir()
	t.Setenv(assetsVariable, assets)
	check(t, os.WriteFile(filepath.Join(assets, etcdBinary), nil, 0o600))
	for _, name := range []string{etcdBinary, apiServerBinary} {
		install(t, os.Getenv("PATH"), name, "")
		_, err := FindBinary(name)
		wantError(t, err, assetsVariable+" is set", assets, "no executable "+name)
		if !errors.Is(err, ErrMissing) {
			t.Errorf("%v does not wrap ErrMissing", err)
		}
	}
}
