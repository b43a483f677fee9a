package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"zklocks/test/zktest"
)

// usage is what one run of the product cost.
type usage struct {
	took, cpu time.Duration
	// peak is the most memory that it had, in bytes.
	peak int64
}

func medianUsage(runs []usage) usage {
	var took, cpu []time.Duration
	var peaks []int64
	for _, run := range runs {
		took = append(took, run.took)
		cpu = append(cpu, run.cpu)
		peaks = append(peaks, run.peak)
	}
	return usage{took: percentile(took, 50), cpu: percentile(cpu, 50), peak: percentile(peaks, 50)}
}

func meanUsage(runs []usage) (mean usage) {
	for _, run := range runs {
		mean.took += run.took / time.Duration(len(runs))
		mean.cpu += run.cpu / time.Duration(len(runs))
		mean.peak += run.peak / int64(len(runs))
	}
	return mean
}

// meter has GNU time measure a run, as a child of this large process would inherit its peak memory.
type meter struct{ program, report string }

func newMeter(b *testing.B) meter {
	return meter{program: zktest.Tool(b, "time"), report: filepath.Join(b.TempDir(), "usage")}
}

func (m meter) command(product zktest.Product, args ...string) []string {
	return append([]string{m.program, "--quiet", "-f", "%U %S %M", "-o", m.report, product.Path}, args...)
}

func (m meter) read(b *testing.B, took time.Duration) usage {
	report, err := os.ReadFile(m.report)
	require.NoError(b, err)
	var user, system float64
	var kibibytes int64
	_, err = fmt.Sscan(string(report), &user, &system, &kibibytes)
	require.NoError(b, err)
	return usage{took: took, cpu: time.Duration((user + system) * float64(time.Second)), peak: kibibytes << 10}
}

// runMetered starts with an empty cache, so that no run profits from another.
func runMetered(b *testing.B, product zktest.Product, stdout io.Writer, args ...string) usage {
	return runWithCache(b, product, b.TempDir(), stdout, args...)
}

func runWithCache(b *testing.B, product zktest.Product, cache string, stdout io.Writer, args ...string) usage {
	m := newMeter(b)
	words := m.command(product, args...)
	product.Path = words[0]
	command := product.Command(b, words[1:]...)
	var stderr strings.Builder
	command.Env, command.Stdout, command.Stderr = append(command.Env, "XDG_CACHE_HOME="+cache), stdout, &stderr
	const doctorWarns = 3
	var err error
	took := timed(func() { err = command.Run() })
	if command.ProcessState.ExitCode() != doctorWarns {
		require.NoError(b, err, stderr.String())
	}
	return m.read(b, took)
}

func medianOfThree(run func() usage) usage { return medianUsage([]usage{run(), run(), run()}) }
