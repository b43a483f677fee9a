package bench

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/findings"
	"zklocks/test/bench/week"
	"zklocks/test/zktest"
)

// BenchmarkWeek asks about weeks of six million attempts. Its unit is a reading: the time that the
// baseline takes to list the slow attempts of the same week. It fails if an incident is not found,
// or if an answer depends on the cache.
func BenchmarkWeek(b *testing.B) {
	builds := buildPair{own: zktest.Build(b), baseline: buildBaseline(b)}
	monitoring := cpuToMonitor(b, builds.baseline)
	for i, variant := range []week.Variant{week.Queues, week.Records, week.Words, week.Elections, week.Jobs, week.Gaps} {
		b.Run(string(variant), func(b *testing.B) {
			record := func(length time.Duration) madeUp {
				return makeUp(b, func(dir string) (week.Made, error) { return week.Record(dir, variant, length, uint64(1000+i)) })
			}
			w := weekRun{product: builds.own, full: record(week.Length), tenth: record(week.Length / 10)}
			w.reading = medianOfThree(func() usage {
				return runMetered(b, builds.baseline, io.Discard, w.full.whole("history", "--slower-than", "1h")...)
			})
			measure(b, "reading", func(b *testing.B) {
				b.ReportMetric(w.reading.took.Seconds(), "s")
				b.ReportMetric(float64(w.full.Attempts), "attempts")
				b.ReportMetric(sizeOfFolder(b, w.full.dir)/(1<<20), "recording-MiB")
			})
			measure(b, "doctor", func(b *testing.B) {
				answer := w.ask(b, func(m madeUp) []string { return m.whole("doctor", "--json") })
				checkFound(b, w.full.Incidents, answer.output)
			})
			measure(b, "profile", func(b *testing.B) { w.ask(b, func(m madeUp) []string { return m.whole("profile", "--json") }) })
			measure(b, "compare", func(b *testing.B) { w.ask(b, madeUp.compareHalves) })
			measure(b, "report", func(b *testing.B) { w.measureReport(b, monitoring) })
		})
	}
}

// madeUp is a recording from package week.
type madeUp struct {
	week.Made
	dir string
}

func makeUp(b *testing.B, record func(dir string) (week.Made, error)) madeUp {
	defer debug.SetGCPercent(debug.SetGCPercent(2000)) // the heap is small, and collecting it took much of the time
	dir := b.TempDir()
	made, err := record(dir)
	require.NoError(b, err)
	return madeUp{made, dir}
}

func (m madeUp) since(t time.Time, command ...string) []string {
	return append(command, week.Root, "--recording", m.dir, "--since", t.Format(time.RFC3339), "--until", m.End.Format(time.RFC3339))
}

func (m madeUp) whole(command ...string) []string { return m.since(week.Start(), command...) }

func (m madeUp) compareHalves() []string {
	half := m.End.Sub(week.Start()) / 2
	return m.since(week.Start().Add(half), "profile", "--json", "--compare", half.String())
}

// weekRun is one week, and a recording of the same kind that is a tenth as long.
type weekRun struct {
	product     zktest.Product
	full, tenth madeUp
	reading     usage
}

// answer is what a command printed, and what it cost with an empty cache and with the one that it left.
type answer struct {
	output, cache string
	cold, warm    usage
}

func (w weekRun) answer(b *testing.B, args []string) answer {
	var first strings.Builder
	a := answer{cache: b.TempDir()}
	a.cold = runWithCache(b, w.product, a.cache, &first, args...)
	a.output = first.String()
	a.warm = medianOfThree(func() usage {
		var again strings.Builder
		used := runWithCache(b, w.product, a.cache, &again, args...)
		assert.Equal(b, a.output, again.String(), "the answer with a full cache")
		return used
	})
	return a
}

// ask reports the cost of a command, and how many times that of the tenth it is.
func (w weekRun) ask(b *testing.B, args func(madeUp) []string) answer {
	tenth, full := w.answer(b, args(w.tenth)), w.answer(b, args(w.full))
	report := func(cache string, tenth, full usage) {
		b.ReportMetric(full.took.Seconds()/w.reading.took.Seconds(), cache+"-readings")
		b.ReportMetric(float64(full.peak>>20), cache+"-MiB")
		b.ReportMetric(full.took.Seconds()/tenth.took.Seconds(), cache+"-x-tenth")
	}
	report("cold", tenth.cold, full.cold)
	report("warm", tenth.warm, full.warm)
	b.ReportMetric(full.warm.took.Seconds(), "warm-s")
	return full
}

// measureReport also tells what the summaries cost, as a report needs all that is in them.
// The CPU time of making them includes that of reading the recording.
func (w weekRun) measureReport(b *testing.B, monitoringAnAttempt time.Duration) {
	file := filepath.Join(b.TempDir(), "report.html")
	a := w.ask(b, func(m madeUp) []string { return m.whole("report", "--output", file) })
	page, err := os.ReadFile(file)
	require.NoError(b, err)
	assert.Contains(b, string(page), "Waiting and holds over time")
	making, monitoring := a.cold.cpu-a.warm.cpu, monitoringAnAttempt*time.Duration(w.full.Attempts)
	b.ReportMetric(100*making.Seconds()/monitoring.Seconds(), "summaries-%of-monitor-cpu")
	b.ReportMetric(100*sizeOfFolder(b, a.cache)/sizeOfFolder(b, w.full.dir), "summaries-%of-recording")
}

// cpuToMonitor is what a monitor that records spends on one attempt. A quieter server would cost it more for each.
func cpuToMonitor(b *testing.B, product zktest.Product) time.Duration {
	const span, changesInAttempt = 10 * time.Second, 2
	l := startLeak(b, layouts()[0])
	defer l.server.Kill()
	defer l.conn.Close()
	l.growTo(b, 10_000)
	monitor := launchMonitor(b, product, l.server.Addr, "--recording", b.TempDir())
	defer monitor.Stop(b)
	before, stop := cpuTime(b, monitor.pid), l.churn(b, false)
	<-time.After(span)
	attempts := stop() * span.Seconds() / changesInAttempt
	return (cpuTime(b, monitor.pid) - before) / time.Duration(attempts)
}

func checkFound(b *testing.B, incidents []week.Incident, output string) {
	type finding struct {
		Kind   findings.Kind
		Path   string
		Opened time.Time
	}
	found := zktest.Lines[finding](b, output)
	require.Len(b, incidents, 20)
	for _, incident := range incidents {
		tellsOfIt := func(f finding) bool {
			isThen := !f.Opened.Before(incident.From) && !f.Opened.After(incident.To)
			return isThen && f.Kind == incident.Kind && slices.Contains(incident.Paths, f.Path)
		}
		assert.True(b, slices.ContainsFunc(found, tellsOfIt), "not found: %s at %v from %s", incident.What, incident.Paths, incident.From)
	}
	b.ReportMetric(float64(len(found)), "findings")
}

func sizeOfFolder(b *testing.B, dir string) (size float64) {
	require.NoError(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += float64(info.Size())
		}
		return err
	}))
	return size
}
