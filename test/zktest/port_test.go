package zktest_test

import (
	"net"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"zklocks/test/zktest"
)

func TestAProxyListensWhileOtherTestsStartProcesses(t *testing.T) {
	t.Parallel()
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	for range 2 {
		starting.Go(func() {
			for exec.CommandContext(t.Context(), "true").Run() == nil {
				continue
			}
		})
	}
	proxy := zktest.NewProxy(t, "")
	for range 2000 {
		proxy.Refuse(true)
		proxy.Refuse(false)
	}
	_, err := net.Listen("tcp", proxy.Addr)
	require.Error(t, err, "the proxy has the port")
}
