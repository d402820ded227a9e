package held

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/watch"
)

// retryInterval paces the attempts on a lane that is full, and after a failure.
const retryInterval = time.Second

// Parcel is one attempt at a delivery.
type Parcel struct {
	Caller  api.Caller
	Purpose string   // api.HeldDeliver or api.HeldRecall
	Blocked []string // the lanes in which an earlier request still waits
	Request []byte
}

// Reply is the desktop's word on a Parcel.
type Reply struct {
	Verdict  string // api.HeldTaken, api.HeldRefused or api.HeldLater
	Lane     string
	Response []byte
}

// Send makes one attempt, in bounded time. After an error, the desktop may have acted all the same.
type Send func(Parcel) (Reply, error)

// Kick starts delivering to a desktop that has connected.
func (o *Office) Kick(hostID string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kickLocked(hostID)
}

// A desktop has at most one courier, and none while it is away or has no post.
func (o *Office) kickLocked(hostID string) {
	wake, working := o.couriers[hostID]
	if working {
		watch.Poke(wake)
		return
	}
	wake = make(chan struct{}, 1)
	o.couriers[hostID] = wake
	o.workers.Go(func() {
		for {
			send, connected := o.cfg.Route(hostID)
			if connected && !o.round(hostID, send) && o.ctx.Err() == nil {
				select {
				case <-wake:
				case <-time.After(retryInterval):
				case <-o.ctx.Done():
				}
			} else if o.retire(hostID, wake) {
				return
			}
		}
	})
}

func (o *Office) retire(hostID string, wake chan struct{}) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(wake) > 0 && o.ctx.Err() == nil {
		<-wake
		return false
	}
	delete(o.couriers, hostID)
	return true
}

// round tries each waiting request once, and reports whether none is left.
func (o *Office) round(hostID string, send Send) (done bool) {
	rows, err := o.rows(`host_id = ? AND `+waiting, hostID)
	var blocked []string
	for i := 0; i < len(rows) && err == nil; i++ {
		if slices.Contains(blocked, rows[i].lane) {
			continue
		}
		// A failure ends the round: without its lane, nothing behind this one is safe to send.
		var reply Reply
		if reply, err = o.deliver(rows[i], blocked, send); reply.Verdict == api.HeldLater && !slices.Contains(blocked, reply.Lane) {
			blocked = append(blocked, reply.Lane)
		}
	}
	return err == nil && len(blocked) == 0
}

func (o *Office) deliver(r row, blocked []string, send Send) (Reply, error) {
	parcel := Parcel{Caller: r.caller, Purpose: api.HeldDeliver, Blocked: blocked}
	fate, why := o.fate(r)
	if fate != "" {
		parcel.Purpose = api.HeldRecall
	}
	before, err := o.markSent(r, fate, why)
	if err != nil || before.State == "" {
		return Reply{}, err
	}
	parcel.Request = before.Request
	reply, err := send(parcel)
	if err != nil {
		return Reply{}, err
	}

	if r.lane = reply.Lane; json.Valid(reply.Response) {
		r.Response = reply.Response
	}
	switch {
	case reply.Verdict == api.HeldTaken:
		r.State = api.StateDelivered
	case reply.Verdict == api.HeldLater:
		// If it was sent before, that attempt may yet arrive.
		r.State, r.Response = before.State, nil
	case fate != "":
		r.State, r.Detail, r.Response = fate, why, nil
	default:
		r.State = api.StateRefused
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return reply, o.saveLocked(r)
}

// markSent returns a request as it was, or the zero Held if there is nothing to send.
func (o *Office) markSent(r row, fate api.HeldState, why string) (api.Held, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	found, err := o.described(`id = ? AND `+waiting, r.ID)
	if len(found) == 0 { // it has been cancelled meanwhile
		return api.Held{}, err
	}
	if found[0].State == api.StateSent {
		return found[0], nil
	}
	r.State, r.Detail = cmp.Or(fate, api.StateSent), why
	if err := o.saveLocked(r); err != nil || fate != "" {
		return api.Held{}, err
	}
	return found[0], nil
}
