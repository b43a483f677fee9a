package search

import (
	"slices"
	"time"

	"zklocks/internal/engine"
	"zklocks/internal/examiner"
	"zklocks/internal/profile"
)

// contentionSchedule says when to look for contention to begin or end. An outline checks for that less often than the examiner,
// and more roughly. So it only says where to start: the looks go on for as long as they see other shapes than it does.
type contentionSchedule struct {
	// foretold has the changes that the outlines show, from the last one that a look has passed.
	foretold []engine.Contended
	// seen are the shapes of the last look. They have differed from those foretold since differsSince, unless that is zero.
	seen                   []string
	lastLook, differsSince time.Time
}

// addPart gives the seconds just before and at each change.
func (c *contentionSchedule) addPart(part *engine.SkimmedPart, isFirst bool) (seconds []profile.Second) {
	// Until a part's own profile covers enough, the examiner goes by that of the part before.
	ownProfile := part.Profile.From
	if isFirst {
		c.foretold = []engine.Contended{{}}
	} else {
		ownProfile = ownProfile.Add(examiner.ProfileOptions().Window)
	}
	changes := append([]engine.Contended{{At: part.Profile.From}}, part.Contention...)
	for i, change := range changes {
		isOutdated := i+1 < len(changes) && !changes[i+1].At.After(ownProfile)
		if isOutdated || slices.Equal(change.Shapes, c.foretold[len(c.foretold)-1].Shapes) || ownProfile.After(part.Profile.To) {
			continue
		}
		change.At = later(change.At, ownProfile)
		c.foretold = append(c.foretold, change)
		seconds = append(seconds, profile.SecondAfter(change.At.Add(-engine.ContentionStep/2)), profile.SecondAfter(change.At))
	}
	return seconds
}

func (c *contentionSchedule) noteLook(at time.Time, seen []string) {
	hasChanged := !slices.Equal(seen, c.seen)
	for len(c.foretold) > 1 && !c.foretold[1].At.After(at) {
		c.foretold, hasChanged = c.foretold[1:], true
	}
	c.seen, c.lastLook = seen, at
	switch {
	case len(c.foretold) == 0 || slices.Equal(seen, c.foretold[0].Shapes):
		c.differsSince = time.Time{}
	case hasChanged || c.differsSince.IsZero():
		c.differsSince = at
	}
}

// lookAgain waits ever longer, as the two may differ for good about a shape that is just at the limit.
func (c *contentionSchedule) lookAgain() (at profile.Second, ok bool) {
	pause := max(engine.ContentionStep/2, c.lastLook.Sub(c.differsSince)/4)
	return profile.SecondAfter(c.lastLook.Add(pause)), !c.differsSince.IsZero()
}
