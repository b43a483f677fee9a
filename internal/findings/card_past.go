package findings

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// isOver reports a finding that has closed, and whose wording is of the time when it had not.
// A lost lock is worded as past from the start, and its advice still holds.
func (f *Finding) isOver() bool { return !f.describedAt.IsZero() && f.Kind != LostLock }

// tenses is a choice of words in a format, such as {is|was}.
var tenses = regexp.MustCompile(`\{([^|{}]*)\|([^|{}]*)\}`)

// inBothTenses is fmt.Sprintf for a format with tenses. The arguments stay as they are.
func inBothTenses(format string, args ...any) (present, past string) {
	return fmt.Sprintf(tenses.ReplaceAllString(format, "$1"), args...), fmt.Sprintf(tenses.ReplaceAllString(format, "$2"), args...)
}

// say is inBothTenses in the tense of the finding.
func (f *Finding) say(format string, args ...any) string {
	present, past := inBothTenses(format, args...)
	if f.isOver() {
		return past
	}
	return present
}

func (f *Finding) setHeadline(format string, args ...any) {
	f.Headline, f.pastHeadline = inBothTenses(format, args...)
}

// asOfThen dates the free prose of a finding that is over, as that cannot be put in another tense.
func (f *Finding) asOfThen(prose string) string {
	if !f.isOver() || strings.TrimSpace(prose) == "" {
		return prose
	}
	return "As of " + f.describedAt.Local().Format(time.TimeOnly) + ": " + prose
}

// adviceOnceOver replaces the steps that would end a finding.
func (f *Finding) adviceOnceOver(advice string) string {
	switch {
	case f.Kind == LongHeld && f.hasKnownHolder() && !f.IsVictim():
		return "It is over. The holder's log of that time may show why it held on."
	case f.Kind == LongHeld || advice == "":
		return "It is over."
	}
	return "It is over. If it comes back: " + advice
}
