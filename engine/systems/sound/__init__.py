"""Sound: the mixer, the audio device and the tics that pace them."""
