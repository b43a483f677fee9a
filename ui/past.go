package ui

import (
	"context"
	"errors"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/search"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Past moves a screen's tree, and its profiler, through the time that data files or a recording cover.
type Past interface {
	// Step goes to the next event, or takes back the last.
	Step(ctx context.Context, forward bool) error
	Seek(ctx context.Context, to time.Time) error
}

// History is all that is known of the time before a place's present. A zero time stands for the latest.
type History interface {
	// Rewind starts an engine at a moment. That engine refuses every write, and stops when ctx ends.
	Rewind(ctx context.Context, at time.Time) (*engine.Engine, Past, error)
	// Extent is the time from the first moment to the last.
	Extent(ctx context.Context) (past.Window, error)
	// Search finds the incidents and the gaps of a window, and Waiting how much waiting there was over its time.
	Search(ctx context.Context, window past.Window) (*search.Result, error)
	Waiting(ctx context.Context, window past.Window) (*profile.Trend, error)
	// WriteReport writes a report of a window to a new file.
	WriteReport(ctx context.Context, window past.Window) (file string, err error)
}

// present is the place that a rewound screen returns to. Its engine keeps following the server meanwhile.
type present struct {
	place  place
	trends trends
	// endPast stops the engine of the past.
	endPast context.CancelFunc
}

// timeMoved ends a move through the past. One that failed may have gone part of the way.
type timeMoved struct {
	err error
	// note says where the move led. finding is set if that is the start of one.
	note    string
	finding *findings.Finding
	// jumps are those that wait to follow it, as in navigation.
	jumps int
}

// rewound ends a move that began in the present.
type rewound struct {
	timeMoved
	// ctx is that of the engine, and end ends it.
	ctx    context.Context
	end    context.CancelFunc
	engine *engine.Engine
	past   Past
}

// move goes somewhere from the moment that past is at. It runs off the goroutine that handles keys.
type move func(ctx context.Context, past Past, from time.Time) timeMoved

// moveByEvent and moveByStride go back if direction is -1, and on if it is 1.
func (a *app) moveByEvent(direction int) tea.Cmd {
	return a.moveInTime(direction, func(ctx context.Context, past Past, _ time.Time) timeMoved {
		return timeMoved{err: past.Step(ctx, direction > 0)}
	})
}

func (a *app) moveByStride(direction int) tea.Cmd {
	stride := a.stride()
	return a.moveInTime(direction, func(ctx context.Context, past Past, from time.Time) timeMoved {
		return timeMoved{err: past.Seek(ctx, from.Add(time.Duration(direction)*stride))}
	})
}

// stride suits the timeline, if that shows.
func (a *app) stride() time.Duration {
	if a.place.Past == nil {
		return usualScale().stride
	}
	return a.nav.scale.stride
}

const (
	alreadyPresent = "This is the present; the , and < keys go back."
	noHistory      = "Nothing is known of this screen's past."
)

// moveInTime calls off the jumps that wait. A move within the past is too quick to be worth a status.
func (a *app) moveInTime(direction int, run move) tea.Cmd {
	a.nav.jumps = 0
	past, from := a.place.Past, a.overview.summary.AsOf
	switch {
	case past != nil:
		return a.waitForMove("", func(ctx context.Context) (tea.Msg, error) { return run(ctx, past, from), nil })
	case a.place.History == nil:
		a.say(neutral, noHistory)
	case direction > 0:
		a.say(neutral, alreadyPresent)
	case a.job != nil:
		a.refuse(errors.New("a write is running; Esc stops it"))
	default:
		return a.rewind(run)
	}
	return nil
}

// latest is the time that History is to take for the end of what the screen shows.
func (a *app) latest() time.Time {
	if a.overview.summary.Phase == model.Offline {
		return a.overview.summary.AsOf
	}
	return time.Time{}
}

func (a *app) rewind(run move) tea.Cmd {
	history, at, live := a.place.History, a.latest(), a.place.Engine
	pastCtx, end := context.WithCancel(a.place.ctx)
	a.nav.paused = false // a paused source would leave a hole in the past
	return a.waitForMove(untilEsc("Rewinding"), func(ctx context.Context) (tea.Msg, error) {
		live.Pause(false)
		// Esc stops the start, but the engine outlasts the wait.
		detach := context.AfterFunc(ctx, end)
		running, past, err := history.Rewind(pastCtx, at)
		if !detach() && err == nil {
			err = ctx.Err()
		}
		if err != nil {
			end()
			return nil, err
		}
		moved := run(ctx, past, running.Tree().Status().AsOf)
		return rewound{timeMoved: moved, ctx: pastCtx, end: end, engine: running, past: past}, nil
	})
}

// enterPast keeps the view, the cursor and the filter. It leaves out all that would reach the server.
func (a *app) enterPast(r rewound) tea.Cmd {
	if a.place.survey.run != nil { // the past has a survey of its own
		a.place.survey.stop()
		a.place.survey.around = time.Time{}
	}
	a.present = &present{place: a.place, trends: a.overview.trends, endPast: r.end}
	p := &a.place
	p.ctx, p.Engine = r.ctx, r.engine
	p.Past, p.Profiler, p.Examiner = r.past, r.engine.Profiler, r.engine.Examiner()
	p.Inspect, p.PlanTypeProof = nil, nil
	p.ExtraKeys, p.Narration = nil, nil
	p.marks, p.survey = map[string]znode.Zxid{}, survey{}
	a.showMoment(r.timeMoved)
	return a.sampleAfresh(trends{})
}

func (a *app) returnToPresent() tea.Cmd {
	saved := a.present
	switch {
	case saved != nil:
	case a.place.Past != nil:
		a.say(neutral, "This screen was opened in the past. Start zklocks without --at for the present.")
		return nil
	default:
		a.say(neutral, alreadyPresent)
		return nil
	}
	saved.endPast()
	a.place, a.present = saved.place, nil
	a.nav.timeMoves++
	a.nav.paused, a.nav.jumps = false, 0
	return a.sampleAfresh(saved.trends)
}

// sampleAfresh makes a new sampler. The one before may still be at work, and its sample will be dropped.
func (a *app) sampleAfresh(sofar trends) tea.Cmd {
	a.place.sampler = newSampler(a.place.ctx, a.place.Options, a.theme)
	a.place.sampler.trends = sofar
	a.place.sampler.ask(a.request())
	return a.place.sampler.next
}

func (a *app) showMoment(moved timeMoved) {
	a.nav.timeMoves++
	if moved.err != nil {
		a.interruptWith(browsing{})
		a.say(trouble, "Stopped: "+moved.err.Error()+".")
		return
	}
	a.nav.jumps = moved.jumps
	a.say(neutral, moved.note)
	if moved.finding != nil {
		a.changeView(findingsView)
		a.pane().clearFilter()
		a.pane().aimAt(string(moved.finding.ID()))
		a.pane().awaited = a.pane().item.id // some findings show only once the time before them has been read
	}
}
