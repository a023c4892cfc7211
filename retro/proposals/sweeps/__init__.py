"""What only a sweep needs: its request, review threads, tally, report and buffer."""
