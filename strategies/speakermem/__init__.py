"""SpeakerMem (SpeakerMem-R1, arXiv 2609.26780): who said what about whom, in a group."""
