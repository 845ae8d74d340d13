"""What every report shares: intervals and ranks, and the look of the plots."""
