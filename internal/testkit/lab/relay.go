package lab

import (
	"errors"
	"net"
	"net/http/httptest"
	"net/netip"
	"sync"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stun"
	"tailscale.com/tailcfg"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

const loopback = "127.0.0.1"

// relay is the DERP and STUN server through which nodes find each other.
type relay struct {
	derp    *derpserver.Server
	web     *httptest.Server
	udp     *net.UDPConn
	serving sync.WaitGroup
}

func startRelay() (*relay, error) {
	udp, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	r := &relay{derp: derpserver.New(key.NewNode(), logger.Discard), udp: udp}
	r.web = httptest.NewUnstartedServer(derpserver.Handler(r.derp))
	r.web.Config.ErrorLog = logger.StdLogger(logger.Discard)
	r.web.StartTLS()
	r.serving.Go(r.serveSTUN)
	return r, nil
}

// serveSTUN is here because Tailscale's STUN server logs and cannot be awaited.
func (r *relay) serveSTUN() {
	packet := make([]byte, 1500)
	for {
		n, from, err := r.udp.ReadFromUDPAddrPort(packet)
		if err != nil {
			return
		}
		if id, err := stun.ParseBindingRequest(packet[:n]); err == nil {
			_, _ = r.udp.WriteToUDPAddrPort(stun.Response(id, from), from) // The node asks again.
		}
	}
}

func (r *relay) derpMap() *tailcfg.DERPMap {
	return &tailcfg.DERPMap{
		OmitDefaultRegions: true,
		Regions: map[int]*tailcfg.DERPRegion{1: {
			RegionID:   1,
			RegionCode: "lab",
			RegionName: "Lab",
			Nodes: []*tailcfg.DERPNode{{
				Name:             "lab1",
				RegionID:         1,
				HostName:         loopback,
				IPv4:             loopback,
				IPv6:             "none",
				DERPPort:         port(r.web.Listener.Addr()),
				STUNPort:         port(r.udp.LocalAddr()),
				STUNTestIP:       loopback,
				InsecureForTests: true,
			}},
		}},
	}
}

func (r *relay) close() error {
	err := errors.Join(r.derp.Close(), r.udp.Close())
	r.web.CloseClientConnections()
	r.web.Close()
	r.serving.Wait()
	return err
}

func port(addr net.Addr) int { return int(netip.MustParseAddrPort(addr.String()).Port()) }
