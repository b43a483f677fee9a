package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"zklocks/internal/app"
	"zklocks/internal/config"
	"zklocks/internal/describe"
	"zklocks/internal/engine"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/zkclient"
)

// timing is where profile and history get their attempts: from listening, or from the past.
type timing struct {
	*program
	span         config.Duration
	since, until when.Flag
	// past is set by choose, if the attempts come from there.
	past engine.Past
}

func (t *timing) addFlags(set *pflag.FlagSet, spanUsage string) {
	set.Var(&t.span, "for", spanUsage)
	t.addWindow(set)
	t.addMatch(set)
	t.addAssumptions(set)
}

func (t *timing) addWindow(set *pflag.FlagSet) {
	set.Var(&t.since, "since", "read the past from this time on, such as '2h ago' or 'last tuesday'")
	set.Var(&t.until, "until", "read the past up to this time")
	t.addRecording(set)
}

func (t *timing) window() past.Window {
	return past.Window{Since: t.since.Time, Until: t.until.Time}
}

func (t *timing) windowed() bool { return !t.since.IsZero() || !t.until.IsZero() }

// choose reports whether the attempts come from the past.
func (t *timing) choose() (fromPast bool, err error) {
	t.past, fromPast, err = t.chooseSource(need{events: true, window: t.windowed()})
	return fromPast, err
}

func (t *timing) options(options profile.Options) profile.Options {
	if match := t.settings.Match.Match; match != nil {
		options.Takes = match.Takes
	}
	return options
}

// errPartlyRead ends a command that has printed what it read of the logs before a signal came.
var errPartlyRead = errors.New("interrupted, so this is only the start of the window")

// replay reads the logs. With errPartlyRead, the profiler has what was read.
func (t *timing) replay(ctx context.Context, root string, options profile.Options, quiet bool) (*profile.Profiler, error) {
	replay := t.past.NewReplay(ctx, root, t.window(), t.options(options))
	stop := func() {}
	if !quiet {
		stop = t.showProgress(func() string { return "Reading: " + text.Count(replay.Profiler.Totals().Ended, "attempt") })
	}
	coverage, err := replay.Run(ctx)
	stop()
	if err != nil && ctx.Err() != nil && !replay.Profiler.Totals().Since.IsZero() {
		return replay.Profiler, errPartlyRead
	}
	if err != nil {
		return nil, err
	}
	for _, notice := range coverage.Notices {
		t.notice(notice)
	}
	return replay.Profiler, nil
}

// listen returns once the stream has begun. With app.ErrNoStream, the tree is complete, and there is a listener too.
func (t *timing) listen(ctx context.Context, root string, options profile.Options) (*app.Listener, error) {
	reach, err := t.secureConfig(ctx)
	if err != nil {
		return nil, err
	}
	reach.Unhurried = true
	client, err := zkclient.Connect(ctx, reach)
	if err != nil {
		return nil, err
	}
	l, err := app.Listen(ctx, t.live(client), root, t.options(options))
	if err != nil {
		return nil, err
	}
	stop := t.showScan(l.Engine.Tree())
	err = l.AwaitStream(ctx, time.Duration(t.settings.Timeout))
	stop()
	if err != nil && !errors.Is(err, app.ErrNoStream) {
		l.Close()
		return nil, err
	}
	t.printNotices(l.Engine.Tree())
	return l, err
}

func (t *timing) announce(root string) {
	until := "until Ctrl-C"
	if t.span > 0 {
		until = "for " + text.Elapsed(time.Duration(t.span)) + "; Ctrl-C stops sooner"
	}
	t.notice("listening to " + root + " " + until)
}

// finish ends the listening, and names the locks that nobody could have acquired.
func (t *timing) finish(ctx context.Context, l *app.Listener) {
	stop := t.showProgress(func() string {
		return "Checking the parents' counters for attempts that were missed; Ctrl-C twice quits"
	})
	l.Finish(ctx)
	stop()
	if unchecked := l.Engine.Tree().Status().UncheckedParents; unchecked > 0 {
		t.notice(describe.UncheckedParents(unchecked))
	}
	for _, path := range l.Engine.Tree().Obstructed() {
		if t.settings.Match.Takes(path) {
			t.notice(path + " has a child that stops its clients, so nobody new can acquire it; see " +
				t.commandLine([]string{"doctor", path}))
		}
	}
}

// namedFaults is how many gaps, or locks with missing events, are named.
const namedFaults = 3

func (p *program) noticeGaps(report *profile.Report) {
	for _, gap := range report.Gaps[:min(len(report.Gaps), namedFaults)] {
		p.noticeGap(gap)
	}
	if more := len(report.Gaps) - namedFaults; more > 0 {
		p.notice(fmt.Sprintf("and %s more gaps", text.Number(more)))
	}
}

// noticeDoubts says what, besides gaps, the stream missed or could not time.
func (p *program) noticeDoubts(totals profile.Totals) {
	if totals.Partial != "" {
		p.notice("events are missing: " + totals.Partial)
	}
	for _, missed := range totals.Missed[:min(len(totals.Missed), namedFaults)] {
		p.notice("incomplete: " + describe.Missed(missed))
	}
	if more := len(totals.Missed) - namedFaults; more > 0 {
		p.notice("and events are missing from " + text.Count(more, "more parent"))
	}
	if totals.LongestStall > 0 {
		p.notice("events came up to " + text.Elapsed(totals.LongestStall) +
			" late, as the server, the network or zklocks itself stalled; " +
			"the waits and holds that they touch are lower bounds, and are left out of the percentiles")
	}
}

func (p *program) noticeGap(gap profile.Gap) {
	length := ""
	if gap.To.After(gap.From) {
		length = " for " + text.Elapsed(gap.To.Sub(gap.From))
	}
	p.notice("events may be missing from " + when.Format(gap.From) + length + ": " + gap.Reason)
}
