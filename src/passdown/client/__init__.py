"""What hosts run, and the way to the service. Standard library only, because start-up time counts."""
