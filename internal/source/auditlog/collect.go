package auditlog

import "fmt"

// maxDescribed is how many skipped events of one text are described, with their lines.
const maxDescribed = 3

// Summary says what one text held.
type Summary struct {
	Events int
	// Other counts the lines and entries that held no event.
	Other int
	// Skipped counts the events that could not be read, and Damage describes the first few.
	Skipped int
	Damage  []string
	// ReadError is the error, if any, that kept the rest of the text from being read.
	ReadError error
}

// collector takes the events that a search finds.
type collector struct {
	Summary
	add func(*event) error
	// err is the first error of add, which ends the search.
	err error
}

func (c *collector) read(w window) {
	w.extend()
	if beginsAKSTable(w.text) {
		readAKSTable(&w, c)
		c.ReadError = w.err
		return
	}
	search := &finder{window: w, found: c, baseLine: 1}
	search.run()
	c.ReadError = search.err
}

// seen counts the events so far, readable or not.
func (c *collector) seen() int { return c.Events + c.Skipped }

// take is given the line as a function, because counting lines is costly and seldom needed.
func (c *collector) take(e event, line func() int) {
	switch {
	case !e.isAnswered():
	case e.problem != nil:
		c.skip(line(), e.problem.Error())
		return
	case c.err == nil:
		c.err = c.add(&e)
	}
	c.Events++
}

func (c *collector) skip(line int, why string) {
	c.Skipped++
	if len(c.Damage) < maxDescribed {
		c.Damage = append(c.Damage, fmt.Sprintf("line %d: an audit event %s", line, why))
	}
}
