package ui

import (
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"zklocks/internal/text"
	"zklocks/ui/internal/pager"
)

// list is what a view shows: all of it, or a stretch around the cursor.
type list interface {
	len() int
	// id tells an item from all others, from one sample to the next.
	id(i int) string
	columns() []column
	detail(i, width int, focused string) detail
	// link is where Enter leads from an item, if anywhere.
	link(i int) link
	// clip is what y copies.
	clip(i int) string
}

// link is a place in a view.
type link struct {
	view       viewID
	id, filter string
	set        bool
}

func indexOf(l list, id string) int {
	for i := range l.len() {
		if l.id(i) == id {
			return i
		}
	}
	return -1
}

// cursorItem names the item under the cursor. Its zero value is the top of the list.
type cursorItem struct {
	id     string
	anchor pager.Anchor
}

// pane is where the operator is in one view.
type pane struct {
	view
	list list
	// cursor is an index into list, which starts offset items into total.
	cursor, offset, total int
	// top is the position in the whole of the first item on screen.
	top int
	// item keeps the cursor on its item while the rows move.
	item cursorItem
	// awaited is the id of an item that gets the cursor as soon as it is listed, or "".
	awaited string
	// needsSample says that item, or the stretch around it, may be outside list.
	needsSample bool
	// moved says that the operator chose the item.
	moved bool
	// steppedAt is when the operator last moved the cursor up or down.
	steppedAt time.Time

	dir        string
	filterText string
	filter     pager.Filter
	order      pager.Order
	reverse    bool
	// unfolded shows every row by itself.
	unfolded bool
	// opened, if set, narrows the list to the rows of one fold.
	opened *pager.Pattern
	// widths are the widest that each column's cells have been since the list was asked for.
	widths []int
	// listed is the query that list answers. It may lag behind the fields above.
	listed pager.Query

	// inDetail says that the keys go to the detail pane.
	inDetail bool
	// line is the id of the selected line in the detail pane, and detailTop the index of the first on screen.
	line      string
	detailTop int
}

func (p *pane) empty() bool { return p.list == nil || p.list.len() == 0 }

// accept shows the list of a new sample, unless the cursor's item is outside it.
//
// The stuck locks are at the top. So a cursor that the operator has not moved stays
// there during the first scan, and returns there when its row leaves the first screen.
func (p *pane) accept(s sample, scanning bool, screenRows int) bool {
	cursor := s.cursor
	if time.Since(p.steppedAt) < holdStillFor && s.offset == p.offset && s.request.query == p.listed {
		cursor = keepOrder(p.list, s.list, cursor)
	}
	if s.request.cursor.id != p.item.id { // the cursor moved while the sample was taken
		cursor = indexOf(s.list, p.item.id)
		if cursor < 0 {
			return false
		}
	}
	if p.awaited != "" {
		if at := indexOf(s.list, p.awaited); at >= 0 {
			cursor, p.awaited = at, ""
		}
	}
	switch {
	case cursor < 0 && p.item.id == "":
		cursor = 0
	case cursor < 0:
		cursor = p.cursor // its item has gone, so the next one moves up
	}
	untouched := !p.moved && !p.inDetail
	if untouched && s.offset+cursor >= screenRows {
		if s.offset > 0 {
			p.item, p.needsSample = cursorItem{}, true
			return false
		}
		cursor = 0
	}
	if s.request.query.Filter != p.listed.Filter || s.request.query.Dir != p.listed.Dir {
		p.widths = nil
	}
	p.list, p.listed = s.list, s.request.query
	p.offset, p.total = s.offset, s.total
	p.needsSample = false
	p.setCursor(cursor)
	p.noteWidths(screenRows)
	if untouched && (scanning || p.feed) {
		p.item = cursorItem{}
	}
	return true
}

// holdStillFor is how long rows keep their order after a step, so that the row that the operator is moving to stays where it was.
const holdStillFor = 3 * time.Second

// keepOrder gives the rows of next the order that they have in shown, and returns where the cursor's row went.
// New rows come last.
func keepOrder(shown, next list, cursor int) int {
	before, _ := shown.(*rowList)
	after, _ := next.(*rowList)
	if before == nil || after == nil || cursor < 0 || cursor >= len(after.rows) || after.partial {
		return cursor
	}
	fromEnd := make(map[string]int, len(before.rows))
	for i := range before.rows {
		fromEnd[before.id(i)] = len(before.rows) - i
	}
	selected := after.id(cursor)
	slices.SortStableFunc(after.rows, func(a, b pager.Row) int { return fromEnd[b.Path] - fromEnd[a.Path] })
	return indexOf(after, selected)
}

// setCursor puts the cursor on an item of the list in hand.
func (p *pane) setCursor(index int) {
	if p.empty() {
		p.cursor, p.item = 0, cursorItem{}
		p.inDetail = false
		return
	}
	p.cursor = min(max(index, 0), p.list.len()-1)
	id := p.list.id(p.cursor)
	if id != p.item.id {
		p.line, p.detailTop = "", 0
	}
	p.item = cursorItem{id: id}
	if rows, ok := p.list.(*rowList); ok {
		p.item.anchor = rows.rows[p.cursor].Anchor()
	}
}

// reaches reports whether the list in hand goes as far as a move does.
func (p *pane) reaches(by int) bool {
	if p.empty() {
		return true
	}
	to := p.cursor + by
	missesAbove := to < 0 && p.offset > 0
	missesBelow := to >= p.list.len() && p.offset+p.list.len() < p.total
	return !missesAbove && !missesBelow
}

// aim puts the cursor on an item that the next sample will have.
func (p *pane) aim(item cursorItem) {
	p.item, p.needsSample, p.awaited = item, true, ""
	p.moved = item != cursorItem{}
	p.cursor, p.inDetail = 0, false
}

func (p *pane) aimAt(id string) { p.aim(cursorItem{id, pager.AnchorAt(id)}) }
func (p *pane) aimAtTop()       { p.aim(cursorItem{}) }

// relist keeps a chosen item under the cursor if the new list has it, and else
// starts from the top.
func (p *pane) relist() {
	if p.moved {
		p.aimAt(p.item.id)
	} else {
		p.aimAtTop()
	}
}

// setFilter keeps the last valid filter if typed is not one.
func (p *pane) setFilter(typed string) error {
	filter, err := pager.ParseFilter(typed)
	if err == nil {
		p.filter = filter
	}
	p.filterText = typed
	p.relist()
	return err
}

func (p *pane) clearFilter() { _ = p.setFilter("") } // "" is valid

// row is the lock or node under the cursor, in the views that have them.
func (p *pane) row() (pager.Row, bool) {
	if rows, ok := p.list.(*rowList); ok && !p.empty() && rows.rows[p.cursor].Fold == nil {
		return rows.rows[p.cursor], true
	}
	return pager.Row{}, false
}

// showsOrder reports that a column's heading tells how the list is sorted.
func (p *pane) showsOrder() bool {
	return p.list != nil && slices.ContainsFunc(p.list.columns(), func(c column) bool { return c.sorts && c.order == p.order })
}

// onScreen gives the cells of the rows on screen, and the index of the first.
func (p *pane) onScreen(columns []column, height int) (first int, rows [][]cell) {
	first = min(max(0, p.top-p.offset), p.list.len())
	return first, cellsOf(columns, first, min(height, p.list.len()-first))
}

func (p *pane) noteWidths(height int) {
	columns := p.list.columns()
	if len(p.widths) != len(columns) {
		p.widths = make([]int, len(columns))
	}
	_, rows := p.onScreen(columns, height)
	for _, cells := range rows {
		for i, c := range cells {
			p.widths[i] = max(p.widths[i], ansi.StringWidth(c.text))
		}
	}
}

// position says where the cursor is in the whole list.
func (p *pane) position() string {
	if p.empty() {
		return ""
	}
	position := text.Number(p.offset+p.cursor+1) + "/" + text.Number(p.total)
	if p.reverse && !p.showsOrder() {
		return "reversed  " + position
	}
	return position
}

// narrowed is the filter, within the fold that is open.
func (p *pane) narrowed() pager.Filter {
	if p.opened != nil {
		return p.filter.Within(*p.opened)
	}
	return p.filter
}
