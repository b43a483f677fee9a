package bench

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"zklocks/test/bench/week"
	"zklocks/test/zktest"
)

// BenchmarkSearchLogs sets doctor --since beside profile, on logs in which every fifth transaction leaks a parent.
// Each starts with an empty cache.
func BenchmarkSearchLogs(b *testing.B) {
	product, dir := zktest.Build(b), b.TempDir()
	var log lockLog
	var growth growth
	for _, files := range []int64{1, 4} {
		measure(b, fmt.Sprint(files*txnsPerLog), func(b *testing.B) {
			for log.zxid < files*txnsPerLog {
				log.addFile(b, dir)
			}
			// By turns, as a shared machine changes its pace.
			const turns = 9
			var doctors, profiles []usage
			for range turns {
				var output bytes.Buffer
				doctors = append(doctors, runMetered(b, product, &output, "doctor", root, "--data-dir", dir, "--since", "1767316200", "--json"))
				require.Contains(b, output.String(), `"kind":"contention"`)
				profiles = append(profiles, log.profile(b, product, dir))
			}
			doctor, profile := medianUsage(doctors), medianUsage(profiles)
			growth.report(b, doctor)
			b.ReportMetric(profile.took.Seconds(), "profile-s")
			b.ReportMetric(doctor.took.Seconds()/profile.took.Seconds(), "x-profile")
		})
	}
}

// BenchmarkSearchJobs has an election for each job, all of which stay behind empty.
func BenchmarkSearchJobs(b *testing.B) {
	product := zktest.Build(b)
	var growth growth
	for _, jobs := range []int{1000, 10_000} {
		measure(b, fmt.Sprint(jobs), func(b *testing.B) {
			recorded := makeUp(b, func(dir string) (week.Made, error) { return week.RecordJobs(dir, jobs) })
			growth.report(b, recorded.search(b, product))
		})
	}
}

// BenchmarkSearchHeld has ten hours of little traffic, alone and beside locks that are held all along.
func BenchmarkSearchHeld(b *testing.B) {
	product := zktest.Build(b)
	var growth growth
	for _, locks := range []int{0, 200} {
		measure(b, fmt.Sprint(locks), func(b *testing.B) {
			recorded := makeUp(b, func(dir string) (week.Made, error) { return week.RecordHeld(dir, locks, 10*time.Hour) })
			growth.report(b, recorded.search(b, product))
		})
	}
}

// search starts with an empty cache.
func (m madeUp) search(b *testing.B, product zktest.Product) usage {
	return medianOfThree(func() usage { return runMetered(b, product, io.Discard, m.whole("doctor", "--json")...) })
}

// growth compares the searches of a benchmark with its first.
type growth struct{ first time.Duration }

func (g *growth) report(b *testing.B, doctor usage) {
	b.ReportMetric(doctor.took.Seconds(), "doctor-s")
	b.ReportMetric(float64(doctor.peak>>20), "doctor-MiB")
	if g.first == 0 {
		g.first = doctor.took
	} else {
		b.ReportMetric(doctor.took.Seconds()/g.first.Seconds(), "time-growth")
	}
}
