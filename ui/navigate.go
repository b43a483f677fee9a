package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"zklocks/ui/internal/pager"
)

// navigation is where the operator is within one place, and how it is shown.
type navigation struct {
	panes [viewCount]pane
	view  viewID
	// trail is the way back from jumps between views.
	trail []step
	// jumpTarget is the item that a jump leads to, until a sample has been searched for it.
	jumpTarget string
	// zoom is an index into zooms, and grouping one into profile.Groupings.
	zoom, grouping int
	paused         bool
	timeMoves      int
	// scale is the timeline's. jumps counts the presses of n, or below zero of N, that wait for the survey.
	scale scale
	jumps int
	// shown is the request that the list on screen answers.
	shown listRequest
}

func newNavigation(root string) navigation {
	nav := navigation{zoom: slices.Index(zooms(), time.Minute), scale: usualScale()}
	for id, v := range views() {
		nav.panes[id].view = v
		if v.listsDirectory {
			nav.panes[id].dir = root
		}
	}
	return nav
}

// moveLine, movePage and moveToEnd go up if direction is -1, and down if it is 1.
func (a *app) moveLine(direction int) tea.Cmd {
	a.move(direction, tea.KeyUp, tea.KeyDown)
	return nil
}

func (a *app) movePage(direction int) tea.Cmd {
	a.move(direction*a.layout().rows, tea.KeyPgUp, tea.KeyPgDown)
	return nil
}

// move presses up or down again after the next sample if it leads past the rows in hand.
func (a *app) move(by int, up, down tea.KeyType) {
	p := a.pane()
	if p.inDetail {
		a.moveInDetail(by)
		return
	}
	p.moved, p.steppedAt, p.awaited = true, time.Now(), ""
	if p.reaches(by) {
		p.setCursor(p.cursor + by)
		return
	}
	p.setCursor(p.cursor)
	p.needsSample = true
	again := tea.KeyMsg{Type: down}
	if by < 0 {
		again.Type = up
	}
	a.typedAhead = slices.Insert(a.typedAhead, 0, again)
}

func (a *app) moveToEnd(direction int) tea.Cmd {
	switch p := a.pane(); {
	case p.inDetail:
		a.moveInDetail(direction * len(a.detail().lines))
	case direction < 0:
		p.aimAtTop()
	default:
		p.aim(cursorItem{anchor: pager.Bottom()})
	}
	return nil
}

func (a *app) changeView(id viewID) tea.Cmd {
	a.nav.view, a.nav.trail = id, nil
	return nil
}

func (a *app) changePane() tea.Cmd {
	p := a.pane()
	p.inDetail = !p.inDetail && !p.empty()
	if p.inDetail {
		p.setCursor(p.cursor)
		a.moveInDetail(0)
	}
	return nil
}

func (a *app) nextOrder() tea.Cmd {
	p := a.pane()
	var orders []pager.Order
	if p.orders != nil {
		orders = p.orders(p.list)
	}
	if len(orders) == 0 {
		a.say(neutral, p.name+" has one order; S reverses it.")
		return nil
	}
	p.order = orders[(slices.Index(orders, p.order)+1)%len(orders)]
	p.reverse = false
	p.relist()
	return nil
}

func (a *app) reverseOrder() tea.Cmd {
	p := a.pane()
	p.reverse = !p.reverse
	p.relist()
	return nil
}
