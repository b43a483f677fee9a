package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
	"github.com/charmbracelet/bubbles/viewport"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"zklocks/theme"
)

// dialog floats over the list. It carries the message that confirming sends, so
// the target is fixed before the question is asked.
type dialog struct {
	title      string
	paragraphs []paragraph
	// verb names what confirming does. A dialog without one only informs.
	verb    string
	confirm tea.Msg
	// phrase, if set, must be typed; else y confirms.
	phrase string
	input  textinput.Model
	// feedback answers the last key, on the line above the prompt.
	feedback string
	// keys work only in this dialog.
	keys []dialogKey
	// ticks, if set, stands above the paragraphs, and takes the place of confirm.
	ticks *ticks
	// question, if set, has the keyboard.
	question *question
	// aboutRow puts the dialog below the row under the cursor.
	aboutRow bool
	// where names the ensemble that confirm writes to.
	where string

	body       viewport.Model
	wrappedFor int // the width that body's text was wrapped for, or 0 if the text has changed
}

type dialogKey struct {
	hint
	run handler
}

// question takes a value on the dialog's last line.
type question struct {
	input textinput.Model
	// answer turns what was typed into a message, which closes the dialog.
	answer func(typed string) (tea.Msg, error)
}

// dialogReady is the result of work that built a dialog.
type dialogReady struct{ dialog *dialog }

func (a *app) openDialog(d *dialog) {
	if d.writes() && a.place.Context.Name != "" {
		d.where = "on " + a.place.Context.badge()
	}
	a.interruptWith(d)
}

// writes reports a dialog that asks before a write, even if nothing is chosen yet.
func (d *dialog) writes() bool { return d.verb != "" }

// canConfirm reports that there is something to say yes to.
func (d *dialog) canConfirm() bool {
	return d.confirm != nil || d.ticks != nil && d.ticks.parents() > 0
}

// confirmation is the message that confirming sends.
func (d *dialog) confirmation() tea.Msg {
	if d.ticks != nil {
		return deleteConfirmed{plan: d.ticks.offer.Plan(d.ticks.ticked)}
	}
	return d.confirm
}

// closeDialog returns to the list, and handles the dialog's result if it has one.
func (a *app) closeDialog(result tea.Msg) tea.Cmd {
	a.mode = browsing{}
	return a.handle(result)
}

// paragraph is safe text. Its label hangs to the left of its lines.
type paragraph struct {
	label, text string
	style       lipgloss.Style
	// verbatim text keeps its lines and spaces.
	verbatim bool
}

func (d *dialog) add(style lipgloss.Style, label string, texts ...string) {
	for _, text := range texts {
		d.paragraphs = append(d.paragraphs, paragraph{label: label, text: text, style: style})
	}
}

// aroundBody counts the dialog's other lines: its frame, its prompt and the line above that.
const aroundBody = 4

func (d *dialog) fit(t *theme.Theme, width, height int) {
	width = min(width, max(80, min(width-8, 108))) - 2
	d.body.Width = width
	fitHeight := func() { d.body.Height = max(min(height-aroundBody, d.body.TotalLineCount()), 1) }
	if d.wrappedFor == width {
		fitHeight()
		return
	}
	d.wrappedFor = width
	var lines []string
	var cursorFrom, cursorEnd int
	if d.ticks != nil {
		lines, cursorFrom, cursorEnd = d.ticks.draw(t, width-2)
	}
	for _, p := range d.paragraphs {
		lines = append(lines, p.draw(t, width-2)...)
	}
	d.body.SetContent(strings.Join(lines, "\n"))
	fitHeight()
	if d.ticks != nil {
		d.body.SetYOffset(min(max(d.body.YOffset, cursorEnd-d.body.Height), cursorFrom))
	}
}

func (p paragraph) draw(t *theme.Theme, width int) []string {
	if p.verbatim {
		return strings.Split(" "+strings.ReplaceAll(ansi.Hardwrap(p.text, width, true), "\n", "\n "), "\n")
	}
	label, indent := t.Key.Render(p.label), ansi.StringWidth(p.label)
	lines := wrap(p.text, width-indent)
	for i, line := range lines {
		lines[i], label = " "+label+p.style.Render(line), strings.Repeat(" ", indent)
	}
	return lines
}

func (d *dialog) draw(t *theme.Theme) []string {
	f, style := newFrame(t, d.wrappedFor, true), t.Title
	if d.writes() {
		f.style, style = t.Danger, t.Danger
	}
	more := ""
	if !d.body.AtBottom() {
		more = drawHints(t, []hint{{"↓", "more"}})
	}
	lines := append(strings.Split(d.body.View(), "\n"), " "+d.abovePrompt(t), " "+d.prompt(t))
	title := style.Render(" " + cutMiddle(d.title, d.wrappedFor-6-ansi.StringWidth(d.where)) + " ")
	return append(append([]string{f.top(title, d.where)}, f.sides(lines, len(lines))...), f.bottom(more))
}

func (d *dialog) keyHints() (hints []hint) {
	if d.ticks != nil {
		hints = []hint{{"Space", "tick"}, {"a", "all"}}
	}
	for _, key := range d.keys {
		hints = append(hints, key.hint)
	}
	return hints
}

// abovePrompt answers the last key, or else names the keys that a prompt for a count has no room for.
func (d *dialog) abovePrompt(t *theme.Theme) string {
	if d.feedback == "" && d.ticks != nil && d.question == nil {
		return drawHints(t, d.keyHints())
	}
	return t.Caution.Render(d.feedback)
}

func (d *dialog) prompt(t *theme.Theme) string {
	switch {
	case d.question != nil:
		return d.question.input.View() + "  " + drawHints(t, []hint{{"Enter", "plan again"}, {"Esc", "back"}})
	case d.ticks != nil && !d.canConfirm():
		return "Nothing is ticked.  " + drawHints(t, []hint{{"Esc", "close"}})
	case !d.canConfirm():
		return drawHints(t, append(d.keyHints(), hint{"Esc", "close"}))
	case d.phrase == "":
		return drawHints(t, []hint{{"y", d.verb}, {"Esc", "cancel"}})
	default:
		return "Type " + t.Danger.Render(d.phrase) + " and Enter to " + d.verb + ": " + d.input.View() + "  " + drawHints(t, []hint{{"Esc", "cancel"}})
	}
}

func (a *app) pressInQuestion(d *dialog, msg tea.KeyMsg) tea.Cmd {
	q := d.question
	d.feedback = ""
	switch msg.Type {
	case tea.KeyEsc:
		d.question = nil
	case tea.KeyEnter:
		result, err := q.answer(q.input.Value())
		if err == nil {
			return a.closeDialog(result)
		}
		d.feedback = "Cannot: " + err.Error() + "."
	default:
		q.input, _ = q.input.Update(msg)
	}
	return nil
}

// confirmedByKey accepts only a y pressed by itself, not one in a burst of keys or a paste.
func (d *dialog) confirmedByKey(msg tea.KeyMsg) bool {
	return d.confirm != nil && d.phrase == "" && d.question == nil && !msg.Paste && msg.String() == "y"
}

func (d *dialog) phraseIsTyped() bool {
	return d.canConfirm() && d.phrase != "" && strings.ReplaceAll(d.input.Value(), ",", "") == d.phrase
}

// pressInDialog takes one key, which may be one of a burst.
func (a *app) pressInDialog(d *dialog, msg tea.KeyMsg) tea.Cmd {
	if d.question != nil {
		return a.pressInQuestion(d, msg)
	}
	for _, key := range d.keys {
		if key.key == msg.String() {
			return key.run(a)
		}
	}
	pressed := msg.String()
	if d.ticks != nil && d.pressInTicks(pressed) {
		return nil
	}
	cancels := msg.Type == tea.KeyEsc || pressed == "n" || pressed == "q"
	dismisses := !d.writes() && (pressed == "?" || pressed == "enter")
	switch {
	case cancels, dismisses:
		return a.closeDialog(nil)
	case pressed == "enter" && d.phraseIsTyped():
		return a.closeDialog(d.confirmation())
	case pressed == "enter":
		d.feedback = ""
		if d.phrase != "" && d.input.Value() != "" {
			d.feedback = "That is not the count."
		}
		d.input.Reset()
	case pressed == "down" || pressed == "j":
		d.body.ScrollDown(1)
	case pressed == "up" || pressed == "k":
		d.body.ScrollUp(1)
	case pressed == "pgdown":
		d.body.PageDown()
	case pressed == "pgup":
		d.body.PageUp()
	case pressed == "g" || pressed == "home":
		d.body.GotoTop()
	case pressed == "G" || pressed == "end":
		d.body.GotoBottom()
	case d.phrase != "" && d.canConfirm():
		d.feedback = ""
		d.input, _ = d.input.Update(msg)
	}
	return nil
}
