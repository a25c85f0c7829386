# The manual is in /usr/share/doc/weir. After a change: systemctl reload weir

# To listen on another address, give it tokens: see docs/access.md.
listen: 127.0.0.1:7480
data: /var/lib/weir

# Publishing to a new name makes a stream. Name your streams here, and this can go.
auto_create: true
