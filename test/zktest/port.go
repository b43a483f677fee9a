package zktest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

const loopback = "127.0.0.1"

// ReservePort picks a loopback port on which nothing listens, and keeps other
// tests off it until this one ends.
func ReservePort(t testing.TB) int {
	t.Helper()
	// Below the range that the kernel gives to outgoing connections, one of which
	// could otherwise take the port while its server is down.
	const first, count = 12000, 20000
	for range 100 {
		port := first + rand.IntN(count)
		// The UDP port of the same number is a claim that other processes see too.
		claim, err := net.ListenPacket("udp", loopbackAddr(port))
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if probe, err := net.Listen("tcp", loopbackAddr(port)); err == nil {
			probe.Close()
			return port
		}
	}
	t.Fatal("found no free loopback port")
	return 0
}

// Listen waits until a reserved port is free. A process that another test is starting has a copy
// of each listener until its exec, so one that was just closed can keep its port a moment longer.
func Listen(t testing.TB, addr string) (listener net.Listener) {
	t.Helper()
	var err error
	poll(func() bool {
		listener, err = net.Listen("tcp", addr)
		return err == nil
	})
	require.NoError(t, err)
	return listener
}

func loopbackAddr(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}
