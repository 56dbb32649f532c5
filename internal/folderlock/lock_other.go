//go:build (!unix && !windows) || aix || solaris

package folderlock

// Lock does nothing on a system without locks.
func Lock(string) (unlock func()) { return func() {} }
