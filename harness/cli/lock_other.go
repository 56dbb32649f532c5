//go:build !unix || aix || solaris

package cli

func lockFolder(string) (unlock func()) { return func() {} }
