package findings

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/model"
	"zklocks/model/modeltest"
)

func flat(c Card) string { return strings.Join(strings.Fields(c.Text(79)), " ") }

// stuckLedger has session 3 hang in ledger, and 2 hold invoice while it waits for ledger.
func (f *fixture) stuckLedger() {
	f.Mutex("/dlock/invoice", 2)
	f.Mutex("/dlock/ledger", 3)
	f.Mutex("/dlock/ledger", 2)
	f.Mutex("/dlock/invoice", 1)
}

// leakInShapes leaves 120 parents in each of that many directories.
func (f *fixture) leakInShapes(dir string, shapes int) (parents []string) {
	for i := range shapes {
		parents = append(parents, modeltest.NumberedPaths(fmt.Sprintf("%s/kind%c/order-", dir, 'g'+i), 120)...)
	}
	f.Drain(parents...)
	return parents
}

func TestAChainIsOneCardThatKeepsItsWarnings(t *testing.T) {
	f := newFixture(t)
	f.stuckLedger()
	f.Pass(time.Hour)
	report := f.examine()
	require.Len(t, report.Incidents(), 1)
	incident := report.Incidents()[0]
	card := incident.Card()
	assert.Regexp(t, `^ledger is stuck behind .*, which stops 1 more lock$`, card.Headline)
	for _, words := range []string{"behind invoice (", "not proof", "If it hangs, stop its process", "or only if you cannot"} {
		assert.Contains(t, flat(card), words)
	}
	assert.True(t, strings.HasSuffix(card.Text(40), " "+incident.Cause().Command+"\n"), "a command is whole at any width")

	cards := incident.Cards()
	require.Len(t, cards, 2)
	assert.Contains(t, flat(cards[0]), incident.Cause().Message)
	assert.Contains(t, flat(cards[1]), "cause "+card.Headline)
	assert.NotContains(t, flat(cards[1]), "release /")
}

func TestACardSaysWhatTheHeartbeatMeans(t *testing.T) {
	for heartbeat, words := range map[model.Heartbeat]string{
		model.HeartbeatAlive: "won't expire", model.HeartbeatSilent: "frozen or cut off",
		model.HeartbeatQuiet: "only pings seldom", model.HeartbeatDisconnected: "died or is reconnecting",
	} {
		for _, kind := range []Kind{LongHeld, "pile-up"} {
			f := Finding{Kind: kind, Path: "/a", Session: 1, Process: model.Process{Session: 1, Heartbeat: heartbeat}}
			assert.Contains(t, strings.ReplaceAll(flat(f.Card()), "will not", "won't"), words, kind)
		}
	}
}

func TestAnyKindGetsASafeCard(t *testing.T) {
	f := Finding{
		Kind: "new-kind", Severity: Warning, Path: "/a\x1b[2J", Headline: "a\a is odd", Message: "It\n is.", Why: "It is inferred.",
		Advice: "Look.", Command: "zklocks list '/a  b'",
	}
	assert.Equal(t, `warning  a\a is odd
  lock    /a\x1b[2J
  what    It\n is.
  why     It is inferred.
  do      Look.
          zklocks list '/a  b'
`, f.Card().Text(79))
}

func TestAFindingWithACureOfItsOwnKeepsItsAdvice(t *testing.T) {
	incident := Incident{Findings: []Finding{
		{Kind: MixedClients, Severity: Critical, Path: "/a"},
		{Kind: "sequence-limit", Severity: Warning, Path: "/a", Advice: "Recreate the parent."},
	}}
	assert.Contains(t, flat(incident.Card()), "also a is running out of sequence numbers. Recreate the parent.")
}

func TestTheLeaksUnderOneDirectoryAreOneCard(t *testing.T) {
	f := newFixture(t)
	parents := f.leakInShapes("/dlock/dhy", 20)
	f.stuckLedger()
	f.anHourLater(model.Options{Root: "/"})
	f.seenWith(modeltest.MutexName, parents...)
	report := f.examine()
	incidents := report.Incidents()
	require.Len(t, incidents, 2)
	leak, _ := incidents[1].Summary()
	assert.Contains(t, incidents[1].Card().Headline, "2,400 leaked parents under /dlock/dhy, in 20 shapes")
	assert.Equal(t, "sweep /dlock/dhy", leak.Command)
	assert.ElementsMatch(t, parents, f.swept(t, leak))
	assert.Len(t, incidents[1].Cards(), 21)

	both := incidents[0].Card().Text(79) + "\n" + incidents[1].Card().Text(79) + "\n"
	assert.LessOrEqual(t, strings.Count(both, "\n"), 21, both)

	report = f.examine("/dlock/dhy/kindg")
	leak, _ = report.Incidents()[1].Summary()
	assert.Equal(t, "sweep /dlock/dhy --match !/dlock/dhy/kindg", leak.Command)
	assert.Len(t, f.swept(t, leak), 2280)
}

func TestALeakCardKeepsTheDoubtAboutSomeShapes(t *testing.T) {
	f := newFixture(t)
	proven := f.leakInShapes("/app/locks", 2)
	f.Drain(modeltest.NumberedPaths("/app/tenants/t-", 110)...)
	f.leakInShapes("/other/locks", 1)
	f.anHourLater(model.Options{Root: "/"})
	f.seenWith(modeltest.MutexName, proven...)
	report := f.examine()
	require.Len(t, report.Incidents(), 2, "another top-level directory is another application's")
	at := slices.IndexFunc(report.Incidents(), func(i Incident) bool { return i.Cause().Incident == "/app" })
	require.GreaterOrEqual(t, at, 0)
	card := flat(report.Incidents()[at].Card())
	assert.Contains(t, card, "For 110 of them: Nothing shows that they are lock parents")
	assert.Contains(t, card, "A sweep may take only some")
}

func TestABriefNeverReadsAsAnAllClear(t *testing.T) {
	of := func(f Finding) Incident { return Incident{Findings: []Finding{f}} }
	leak, note := of(Finding{Kind: Leak, Severity: Warning}), of(Finding{Kind: "self-wait"})
	mayHang := of(Finding{Kind: LongHeld, Path: "/a", GaveUp: 40})
	coverage := &Coverage{Locks: 1}
	coverage.Skipped[WithData] = SkippedRows{2, "/data"}
	coverage.Skipped[Unreadable] = SkippedRows{1, "/hidden"}
	coverage.Note("not live", "Not judged: the present.")
	all := coverage.NotJudged()

	quiet := NewBrief([]Incident{note}, coverage)
	assert.True(t, quiet.Lists(note))
	assert.Equal(t, all, quiet.Shorten(all))

	besideLeak := NewBrief([]Incident{leak, note}, coverage)
	assert.False(t, besideLeak.Lists(note))
	assert.Equal(t, []string{"Not judged: the present.", "1 note and 2 things not judged: add --all"}, besideLeak.Shorten(all))

	besideHang := NewBrief([]Incident{leak, mayHang}, coverage)
	assert.True(t, besideHang.Lists(mayHang))
	assert.Equal(t, []string{all[0], all[2], "1 thing not judged: add --all"}, besideHang.Shorten(all), "the ACL may hide the root of its chain")
}

func TestEpisodesOfOneFaultAreOneIncident(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1e9+second), 0) }
	episode := func(kind Kind, incident string, opened, closed int) Episode {
		return Episode{Finding: Finding{Kind: kind, Severity: Warning, Incident: incident, IsCause: true}, Opened: at(opened), Closed: at(closed)}
	}
	episodes := []Episode{
		episode(LongHeld, "0x1", 0, 30), episode(LongHeld, "/b", 10, 20), episode(LostLock, "0x1", 31, 31), episode(LongHeld, "/b", 100, 120),
	}
	incidents := PastIncidents(episodes)
	require.Len(t, incidents, 3, "the same lock, stuck again later, is another incident")
	assert.Equal(t, LostLock, incidents[0].Incident().Cause().Kind)
	assert.Equal(t, []time.Time{at(0), at(31)}, []time.Time{incidents[0].Span.Opened, incidents[0].Span.Closed})

	MarkCauses(episodes)
	for i, want := range []bool{false, true, true, true} {
		assert.Equal(t, want, episodes[i].IsCause, i)
	}
}

func TestTheCardOfAClosedIncidentTellsOfThePast(t *testing.T) {
	f := newFixture(t)
	f.stuckLedger()
	f.Pass(time.Hour)
	cardOf := func(closed time.Time, found ...Finding) Card {
		var episodes []Episode
		for _, finding := range found {
			episodes = append(episodes, Episode{Finding: finding, Opened: f.Clock, Worst: f.Clock, Closed: closed})
		}
		return PastIncidents(episodes)[0].Incident().Card()
	}
	chain, later := f.examine().Findings, f.Clock.Add(time.Minute)
	assert.Regexp(t, `ledger is stuck .* If it hangs, stop its process`, flat(cardOf(time.Time{}, chain...)))
	over := flat(cardOf(later, chain...))
	assert.Regexp(t, `ledger was stuck .* stopped 1 more lock .* 1 waited, .* do It is over\.`, over)
	assert.NotRegexp(t, `waits|\bwait\b|stop its|release`, over)

	const present = `\b(is|has|will|holds|waits?|piles|breaks|cannot|stands|hides|keep|ignore|may lose)\b`
	for _, kind := range []Kind{
		LongHeld, Deadlock, SilentHolder, MixedClients, OversizedParent, NoLeader, "stranded", "self-wait", pileUpKind,
		foreignChildKind, "leader-mismatch", "duplicate-candidate", "sequence-limit", "unreadable", contentionKind,
	} {
		for _, finding := range []Finding{{}, {Severity: Critical, Session: 1}, {Session: 1, Waiters: 1}} {
			finding.Kind, finding.Path = kind, "/a"
			assert.NotRegexp(t, present, cardOf(later, finding).Headline)
		}
	}
	const oddName = "a is stuck behind {b|c}"
	assert.Equal(t, "an ACL hid /"+oddName, cardOf(later, Finding{Kind: "unreadable", Path: "/" + oddName}).Headline)
	other := Finding{Kind: MixedClients, Path: "/a", Message: "Two hold it.", Advice: "Use one client."}
	assert.Regexp(t, `what As of \d\d:\d\d:\d\d: Two hold it. do It is over. If it comes back: Use one client.`, flat(cardOf(later, other)))
}

func TestALastingNoteDoesNotJoinTwoHangs(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1e9+second), 0) }
	episode := func(kind Kind, severity Severity, opened, closed int) Episode {
		return Episode{Finding: Finding{Kind: kind, Severity: severity, Path: "/a"}, Opened: at(opened), Closed: at(closed)}
	}
	first, second := episode(LongHeld, Warning, 100, 200), episode(LongHeld, Warning, 500, 600)
	incidents := PastIncidents([]Episode{episode("self-wait", Info, 0, 900), first, second})
	require.Len(t, incidents, 2)
	assert.Equal(t, at(200), incidents[0].WarnedUntil())

	incidents = PastIncidents([]Episode{episode(contentionKind, Info, 0, 100), first, episode(contentionKind, Info, 200, 500), second})
	require.Len(t, incidents, 4)
	assert.Equal(t, first, incidents[1].Span)
}

func TestTheLastHoldOfADeadlockIsNoSecondIncident(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1e9+second), 0) }
	incidentsWith := func(severity Severity, holdOpens int) int {
		cycle := Finding{Kind: Deadlock, Severity: severity, Path: "/a", Cycle: []string{"/a", "/b"}, IsCause: true}
		hold := Finding{Kind: LongHeld, Severity: Warning, Path: "/b", IsCause: true}
		return len(PastIncidents([]Episode{
			{Finding: cycle, Opened: at(0), Closed: at(100)}, {Finding: hold, Opened: at(holdOpens), Closed: at(holdOpens + 1)},
		}))
	}
	assert.Equal(t, 1, incidentsWith(Critical, 100))
	assert.Equal(t, 2, incidentsWith(Critical, 200), "a later hang")
	assert.Equal(t, 2, incidentsWith(Warning, 100), "the hang that an unproven cycle hid")
}
