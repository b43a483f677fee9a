package cli

import (
	"context"
	"errors"
	"strings"

	"zklocks/internal/findings"
	"zklocks/internal/search"
)

// episodeLine is a finding of a window in JSON. Fields may be added, never renamed or removed.
type episodeLine struct {
	findings.Record
	Opened *string `json:"opened"`
	// Closed is null for a finding that was still there at the last moment that was judged.
	Closed *string `json:"closed"`
	// Worst is the moment that the other fields describe.
	Worst        *string `json:"worst_at"`
	OpenedBefore bool    `json:"opened_before,omitempty"`
	ClosedBefore bool    `json:"closed_before,omitempty"`
}

// doctor lists the findings of the window.
func (t *timing) doctor(ctx context.Context, typed string, all bool) error {
	root, err := parsePath(typed)
	if err != nil {
		return err
	}
	for _, flag := range []string{"at", "fetch-snapshot", "prove-types"} {
		if t.typed(flag) {
			return usagef("--%s is for one moment, and --since and --until for a window; keep one", flag)
		}
	}
	if _, err := t.choose(); err != nil {
		return err
	}
	defer tuneCollector(ctx)()
	ctx, stop := t.showParts(ctx)
	result, err := search.Window(ctx, t.past, root, t.window(), t.findingOptions())
	if err == nil {
		t.earlier(t.past, root).AddToWindow(ctx, result)
	}
	stop()
	if err != nil {
		return err
	}
	for _, notice := range result.Notices {
		t.notice(notice)
	}
	for i := range result.Episodes {
		if e := &result.Episodes[i]; !e.Closed.IsZero() { // there is nothing left to release or to sweep
			e.Command = ""
		}
	}
	if t.settings.JSON {
		findings.MarkCauses(result.Episodes)
		if !result.Complete() { // a script that hears nothing at all has an all-clear
			t.notice(result.Headline() + " " + strings.Join(result.NotJudged(), " "))
		}
		err = printJSON(t.stdout, episodeLines(result.Episodes)...)
	} else {
		err = diagnosisOf(result).print(t.stdout, all)
	}
	switch {
	case err != nil:
		return err
	case result.Worst() >= findings.Warning:
		return errFindings
	case len(result.Gaps) > 0 || result.Coverage.DoubtfulFiles:
		return errors.New("part of the window could not be judged; narrow it with --since and --until, or try another source")
	}
	return nil
}

func episodeLines(episodes []findings.Episode) []episodeLine {
	lines := make([]episodeLine, len(episodes))
	for i, e := range episodes {
		lines[i] = episodeLine{
			Record: findingLine(&e.Finding),
			Opened: stamp(e.Opened, true), Closed: stamp(e.Closed, !e.Closed.IsZero()), Worst: stamp(e.Worst, true),
			OpenedBefore: e.OpenedEarlier, ClosedBefore: e.ClosedEarlier,
		}
	}
	return lines
}

func diagnosisOf(result *search.Result) *diagnosis {
	d := &diagnosis{conclusion: append([]string{result.Headline()}, result.NotJudged()...), coverage: &result.Coverage}
	for _, past := range result.Incidents() {
		d.incidents, d.times = append(d.incidents, past.Incident()), append(d.times, search.Times(&past))
	}
	return d
}
