"""What is known of integers: intervals, linear bounds, and the checks that they settle."""
