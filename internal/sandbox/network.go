package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
)

const (
	// ServerAddress is where an isolated program reaches Network.Listener. Operators do not use the port, nor does the kernel hand it out.
	ServerAddress = "127.0.0.1:61443"
	// socketVariable tells the first process which of its files leads to a Network.
	socketVariable = "RACER_SANDBOX_SOCKET"
	dialVariable   = "RACER_SANDBOX_DIALS"
	// relayVariable has the relayed ports, with spaces between them.
	relayVariable = "RACER_SANDBOX_RELAYS"
	// socketProcess is the name under which this program stays in a sandbox, to make sockets there.
	socketProcess = "racer-sandbox-sockets"
)

// RelayAddress leads to the relayed ports, as does all of 10.0.0.0/8, in which pods and Services have their addresses.
var RelayAddress = netip.AddrFrom4([4]byte{10, 0, 0, 1})

// ErrNotListening is the error of a Dial to a port that is not open yet.
var ErrNotListening = errors.New("nothing listens on that port")

// Network is the way into a sandbox's loopback. Sockets are made inside, and handed out.
type Network struct {
	// Listener has the connections to ServerAddress.
	Listener net.Listener
	// Resolver has the DNS queries.
	Resolver net.PacketConn
	// Relayed has the connections to each of the relayed ports.
	Relayed []net.Listener

	relays int
	opened chan struct{}
	theirs *os.File
	mu     sync.Mutex
	ours   *net.UnixConn
}

// Attach prepares an isolated command, whose ExtraFiles are set and which has not started, for Open.
// With dials it also prepares it for Dial, which costs a process.
func Attach(cmd *exec.Cmd, dials bool, relayed ...int) (*Network, error) {
	if dials {
		cmd.Env = append(cmd.Env, dialVariable+"=1")
	}
	if len(relayed) > 0 {
		cmd.Env = append(cmd.Env, relayVariable+"="+strings.Trim(fmt.Sprint(relayed), "[]"))
	}
	n := &Network{relays: len(relayed), opened: make(chan struct{})}
	return n, n.attach(cmd)
}

// Open sets Listener, Resolver and Relayed, once the command has started. What the program sends them before that is kept.
func (n *Network) Open() error { return n.open() }

// Dial connects to a TCP port of the sandbox's loopback.
func (n *Network) Dial(ctx context.Context, port int) (net.Conn, error) { return n.dial(ctx, port) }

// Close lets go of the sandbox's network.
func (n *Network) Close() {
	_, _ = n.theirs.Close(), n.ours.Close()
	if n.Listener != nil {
		_ = n.Listener.Close()
	}
	if n.Resolver != nil {
		_ = n.Resolver.Close()
	}
	for _, listener := range n.Relayed {
		_ = listener.Close()
	}
}
