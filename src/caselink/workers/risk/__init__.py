"""The risk worker: intake sorts bookings by person, and each person's history gives their prediction."""
