package past

import (
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/when"
)

// Window is the time that a reader asks for, both ends included. A zero time leaves that end open.
type Window struct{ Since, Until time.Time }

// Extent is the time from a source's first moment to its last.
type Extent struct{ From, To time.Time }

func (e Extent) String() string { return when.Format(e.From) + " to " + when.Format(e.To) }

// Coverage is what a Source had to offer for a Window.
type Coverage struct {
	// Begins is the earliest time that the source has.
	Begins time.Time
	// Played is from the first moment of the window that the source has to the last.
	Played Window
	// Notices tell the operator what it covers, and where that falls short. They are safe to print.
	Notices []string
	// Twice has the parts of the window that a clock went through twice. The events are those of one pass.
	Twice []profile.Gap
}
