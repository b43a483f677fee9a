package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
)

// mode is the part of the screen that has the keyboard. Each mode carries its own
// state, which goes when the mode ends.
type mode interface{ isMode() }

func (browsing) isMode()   {} // keys do what the key table says
func (*filtering) isMode() {} // a filter is being typed, after "/"
func (*prompt) isMode()    {} // a destination is being typed, after ":"
func (*waiting) isMode()   {} // keys wait for slow work to end
func (*dialog) isMode()    {} // a box floats over the list
func (*Picker) isMode()    {} // the list of namespaces fills the screen

type browsing struct{}

const maxTypedAhead = 4096

// receiveKey takes a key message, which may be a paste or several keys typed quickly.
func (a *app) receiveKey(msg tea.KeyMsg) tea.Cmd {
	switch msg.Type {
	case tea.KeyCtrlC:
		return a.quit()
	case tea.KeyCtrlZ:
		return a.suspend()
	default:
	}
	switch mode := a.mode.(type) {
	case *dialog:
		if mode.confirmedByKey(msg) {
			return a.closeDialog(mode.confirmation())
		}
	case *Picker:
		return a.pressInPicker(mode, msg)
	case *waiting:
		if msg.Type == tea.KeyEsc {
			mode.giveUp()
			return nil
		}
		// After / or :, it is a letter of some text.
		if mode.inTime && msg.String() == "l" && !slices.ContainsFunc(a.typedAhead, opensText) {
			mode.giveUp()
			mode.thenLive, a.typedAhead = true, nil
			return nil
		}
	}
	if !msg.Paste || a.takesText() { // so a paste never confirms
		a.typedAhead = append(a.typedAhead, splitKeys(msg)...)
		a.typedAhead = a.typedAhead[:min(len(a.typedAhead), maxTypedAhead)]
	}
	return nil
}

func opensText(key tea.KeyMsg) bool { return key.String() == "/" || key.String() == ":" }

// splitKeys separates keys that were typed so quickly that they arrived as one message.
func splitKeys(msg tea.KeyMsg) (keys []tea.KeyMsg) {
	if msg.Alt { // how Esc and the next key arrive
		keys = append(keys, tea.KeyMsg{Type: tea.KeyEsc})
		msg.Alt = false
	}
	if msg.Type != tea.KeyRunes || msg.Paste {
		return append(keys, msg)
	}
	for _, r := range msg.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return keys
}

func (a *app) takesText() bool {
	switch a.mode.(type) {
	case *filtering, *prompt:
		return true
	}
	return false
}

// readyForKey is false while the list on screen is not the one that was asked for, as a key would act on the wrong row.
func (a *app) readyForKey() bool {
	_, inDialog := a.mode.(*dialog)
	return inDialog || a.takesText() || a.mode == browsing{} && a.listIsCurrent()
}

// pressTypedAhead handles keys in order, until one has to wait.
func (a *app) pressTypedAhead() tea.Cmd {
	var commands []tea.Cmd
	for len(a.typedAhead) > 0 && a.readyForKey() {
		key := a.typedAhead[0]
		a.typedAhead = a.typedAhead[1:]
		switch mode := a.mode.(type) {
		case *dialog:
			commands = append(commands, a.pressInDialog(mode, key))
		case *filtering:
			commands = append(commands, a.pressInFilter(mode, key))
		case *prompt:
			commands = append(commands, a.pressInPrompt(mode, key))
		default:
			commands = append(commands, a.pressInList(key))
		}
		if len(a.typedAhead) > 0 {
			a.scroll() // the next key must find the screen as if it had been typed slowly
		}
	}
	return tea.Batch(commands...)
}

// interruptWith changes the mode and drops the keys typed ahead, as none of them
// was an answer to what now appears.
func (a *app) interruptWith(next mode) {
	a.mode = next
	a.typedAhead = nil
}

// refuse says why the last key did nothing.
func (a *app) refuse(reason error) {
	a.interruptWith(browsing{})
	a.say(trouble, "Cannot: "+reason.Error()+".")
}

func newInput(prompt string) textinput.Model {
	input := textinput.New()
	input.Prompt, input.CharLimit = prompt, 512
	input.Cursor.SetMode(cursor.CursorStatic) // blinking would redraw an idle screen
	input.Focus()
	return input
}
