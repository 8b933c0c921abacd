"""Studies: drafting, planning, running, monitoring and adjudicating them."""
