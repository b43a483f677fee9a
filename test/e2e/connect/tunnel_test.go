package connect_test

import (
	"crypto/tls"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"zklocks/test/zktest"
)

// plainTunnel gives a lock client without TLS a session on the server's TLS port.
func plainTunnel(t *testing.T, server *zktest.Server) string {
	secure, err := tls.Dial("tcp", server.SecureAddr, server.Certs.ClientConfig(t))
	require.NoError(t, err)
	listener := zktest.Listen(t, closedAddress(t))
	t.Cleanup(func() {
		listener.Close()
		secure.Close()
	})
	go func() {
		plain, err := listener.Accept()
		if err != nil {
			return
		}
		defer plain.Close()
		go func() { _, _ = io.Copy(secure, plain) }()
		_, _ = io.Copy(plain, secure)
	}()
	return listener.Addr().String()
}
