//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
	"os/exec"
)

var errNoNamespaces = errors.New("only Linux has the namespaces that isolate an operator")

func isolate(cmd *exec.Cmd) { cmd.Err = errNoNamespaces }

func remedy() string { return "" }

func (*plan) runIsolated() error { return errNoNamespaces }

func serveSockets() error { return errNoNamespaces }

func (*Network) attach(*exec.Cmd) error { return errNoNamespaces }

func (*Network) open() error { return errNoNamespaces }

func (*Network) dial(context.Context, int) (net.Conn, error) { return nil, errNoNamespaces }
