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
			w := weekRun{builds: builds, full: record(week.Length), tenth: record(week.Length / 10)}
			page := filepath.Join(b.TempDir(), "report.html")
			doctor := w.ask(b, func(m madeUp) []string { return m.whole("doctor", "--json") })
			profile := w.ask(b, func(m madeUp) []string { return m.whole("profile", "--json") })
			compare := w.ask(b, madeUp.compareHalves)
			report := w.ask(b, func(m madeUp) []string { return m.whole("report", "--output", page) })
			reading := w.askAgainBesideReadings(b, doctor, profile, compare, report)

			measure(b, "reading", func(b *testing.B) {
				b.ReportMetric(reading.Seconds(), "s")
				b.ReportMetric(float64(w.full.Attempts), "attempts")
				b.ReportMetric(sizeOfFolder(b, w.full.dir)/(1<<20), "recording-MiB")
			})
			measure(b, "doctor", func(b *testing.B) {
				doctor.reportCost(b, reading)
				checkFound(b, w.full.Incidents, doctor.full.output)
			})
			measure(b, "profile", func(b *testing.B) { profile.reportCost(b, reading) })
			measure(b, "compare", func(b *testing.B) { compare.reportCost(b, reading) })
			measure(b, "report", func(b *testing.B) {
				report.reportCost(b, reading)
				w.reportCostOfSummaries(b, report.full, monitoring)
				html, err := os.ReadFile(page)
				require.NoError(b, err)
				assert.Contains(b, string(html), "Waiting and holds over time")
			})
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
	builds      buildPair
	full, tenth madeUp
}

// question has one command's answers for the week and for its tenth.
type question struct{ tenth, full *answer }

// answer is what a command printed, and what it cost with an empty cache and with the one that it left.
type answer struct {
	args          []string
	output, cache string
	cold, warm    []usage
}

// ask runs a command with an empty cache: once on the week, and twice before and after that on its tenth.
// One run of the tenth is too short to even out a shared machine's pace.
func (w weekRun) ask(b *testing.B, args func(madeUp) []string) question {
	q := question{tenth: &answer{args: args(w.tenth)}, full: &answer{args: args(w.full)}}
	for _, a := range []*answer{q.tenth, q.tenth, q.full, q.tenth, q.tenth} {
		var output strings.Builder
		a.cache = b.TempDir()
		a.cold = append(a.cold, runWithCache(b, w.builds.own, a.cache, &output, a.args...))
		a.output = output.String()
	}
	return q
}

// askAgainBesideReadings adds three runs with a full cache to each answer, and gives the median of three readings.
// The runs and the readings take turns, as a shared machine's speed drifts.
func (w weekRun) askAgainBesideReadings(b *testing.B, questions ...question) time.Duration {
	return medianOfThree(func() usage {
		for _, q := range questions {
			for _, a := range []*answer{q.tenth, q.full} {
				var output strings.Builder
				a.warm = append(a.warm, runWithCache(b, w.builds.own, a.cache, &output, a.args...))
				assert.Equal(b, a.output, output.String(), "the answer with a full cache")
			}
		}
		return runMetered(b, w.builds.baseline, io.Discard, w.full.whole("history", "--slower-than", "1h")...)
	}).took
}

// reportCost gives the week's time in readings, and as a multiple of the tenth's.
func (q question) reportCost(b *testing.B, reading time.Duration) {
	report := func(cache string, tenth, full usage) {
		b.ReportMetric(full.took.Seconds()/reading.Seconds(), cache+"-readings")
		b.ReportMetric(float64(full.peak>>20), cache+"-MiB")
		b.ReportMetric(full.took.Seconds()/tenth.took.Seconds(), cache+"-x-tenth")
	}
	warm := medianUsage(q.full.warm)
	report("cold", meanUsage(q.tenth.cold), meanUsage(q.full.cold))
	report("warm", medianUsage(q.tenth.warm), warm)
	b.ReportMetric(warm.took.Seconds(), "warm-s")
}

// reportCostOfSummaries goes by the report command, which makes every kind of summary.
// The CPU time of making them includes that of reading the recording.
func (w weekRun) reportCostOfSummaries(b *testing.B, report *answer, monitoringAnAttempt time.Duration) {
	making, monitoring := meanUsage(report.cold).cpu-medianUsage(report.warm).cpu, monitoringAnAttempt*time.Duration(w.full.Attempts)
	b.ReportMetric(100*making.Seconds()/monitoring.Seconds(), "summaries-%of-monitor-cpu")
	b.ReportMetric(100*sizeOfFolder(b, report.cache)/sizeOfFolder(b, w.full.dir), "summaries-%of-recording")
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
