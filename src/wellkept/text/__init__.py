"""What all parts agree on about text: sentences, normal forms, list markers and dates."""
