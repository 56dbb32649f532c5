package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// firstExtraFile is the number that a child has for the first of ExtraFiles.
const firstExtraFile = 3

func (n *Network) attach(cmd *exec.Cmd) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	n.theirs = os.NewFile(uintptr(pair[1]), "sandbox")
	ours, err := adopt(pair[0], net.FileConn)
	if err != nil {
		return errors.Join(err, n.theirs.Close())
	}
	n.ours = ours.(*net.UnixConn)
	cmd.Env = append(cmd.Env, socketVariable+"="+strconv.Itoa(firstExtraFile+len(cmd.ExtraFiles)))
	cmd.ExtraFiles = append(cmd.ExtraFiles, n.theirs)
	return nil
}

// adopt turns a descriptor into one of package net's types.
func adopt[T any](fd int, convert func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "sandbox")
	defer file.Close()
	return convert(file)
}

func (n *Network) open() (err error) {
	defer close(n.opened)
	// With this closed, a sandbox that ends is the end of the input.
	_ = n.theirs.Close()
	if n.Listener, err = receive(n.ours, net.FileListener); err == nil {
		n.Resolver, err = receive(n.ours, net.FilePacketConn)
	}
	for err == nil && len(n.Relayed) < n.relays {
		var listener net.Listener
		if listener, err = receive(n.ours, net.FileListener); err == nil {
			n.Relayed = append(n.Relayed, listener)
		}
	}
	return err
}

func (n *Network) dial(ctx context.Context, port int) (net.Conn, error) {
	// Until then, the answer could not be told from the sockets that Open waits for.
	select {
	case <-n.opened:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := n.ours.Write([]byte(strconv.Itoa(port))); err != nil {
		return nil, err
	}
	return receive(n.ours, net.FileConn)
}

// receive reads a message, which holds a socket unless a dial has failed.
func receive[T any](from *net.UnixConn, convert func(*os.File) (T, error)) (none T, err error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, controlLength, _, _, err := from.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return none, fmt.Errorf("the sandbox has ended: %w", err)
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) == 0 {
		return none, cmp.Or(err, ErrNotListening)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return none, err
	}
	return adopt(fds[0], convert)
}

type socket interface {
	syscall.Conn
	io.Closer
}

// send hands a socket out of the sandbox.
func send(to *os.File, s socket) error {
	defer s.Close()
	raw, err := s.SyscallConn()
	if err != nil {
		return err
	}
	var sent error
	err = raw.Control(func(fd uintptr) { sent = unix.Sendmsg(int(to.Fd()), []byte{0}, unix.UnixRights(int(fd)), nil, 0) })
	return errors.Join(err, sent)
}

// shareNetwork opens the ports of a Network before the program starts, and leaves a process behind for Dial.
func shareNetwork() error {
	number, attached := os.LookupEnv(socketVariable)
	if !attached {
		return nil
	}
	fd, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	outside := os.NewFile(uintptr(fd), "network")
	defer outside.Close()
	listener, err := net.Listen("tcp4", ServerAddress)
	if err != nil {
		return err
	}
	resolver, err := net.ListenPacket("udp4", "127.0.0.1:53")
	if err != nil {
		return err
	}
	if err := errors.Join(send(outside, listener.(socket)), send(outside, resolver.(socket))); err != nil {
		return err
	}
	for port := range strings.FieldsSeq(os.Getenv(relayVariable)) {
		relayed, err := net.Listen("tcp4", ":"+port)
		if err == nil {
			err = send(outside, relayed.(socket))
		}
		if err != nil {
			return err
		}
	}
	if os.Getenv(dialVariable) == "" {
		return nil
	}
	unix.CloseOnExec(fd)
	return (&exec.Cmd{Path: self, Args: []string{socketProcess}, Env: []string{}, Stdin: outside}).Start()
}

// serveSockets dials each port that it reads.
func serveSockets() error {
	for port := make([]byte, 16); ; {
		length, err := os.Stdin.Read(port)
		if err != nil {
			return err
		}
		conn, err := net.Dial("tcp4", "127.0.0.1:"+string(port[:length]))
		if err == nil {
			err = send(os.Stdin, conn.(socket))
		} else {
			_, err = os.Stdin.Write([]byte{0})
		}
		if err != nil {
			return err
		}
	}
}
