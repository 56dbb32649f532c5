package process

import (
	"context"
	"io"
	"net/http"
	"slices"

	"golang.org/x/net/websocket"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

func execOverWebSocket(w http.ResponseWriter, r *http.Request, result execResult) {
	websocket.Server{Handshake: chooseProtocol, Handler: func(conn *websocket.Conn) {
		defer context.AfterFunc(r.Context(), func() { _ = conn.Close() })()
		// Each message starts with the number of its stream. A client that has gone needs no answer.
		_ = websocket.Message.Send(conn, append([]byte{remotecommand.StreamStdOut}, result.stdout...))
		_ = websocket.Message.Send(conn, append([]byte{remotecommand.StreamErr}, result.status...))
		// To hang up on unread input would reset the connection, and could lose the answer.
		const normalClosure = 1000
		_ = conn.WriteClose(normalClosure)
		_, _ = io.Copy(io.Discard, conn)
	}}.ServeHTTP(w, r)
}

func chooseProtocol(config *websocket.Config, _ *http.Request) error {
	for _, protocol := range []string{remotecommand.StreamProtocolV5Name, remotecommand.StreamProtocolV4Name} {
		if slices.Contains(config.Protocol, protocol) {
			config.Protocol = []string{protocol}
			return nil
		}
	}
	return websocket.ErrBadWebSocketProtocol
}
