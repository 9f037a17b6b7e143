"""What a sentence's vector holds, after Adi, Kermany, Belinkov, Lavi and Goldberg (2017)."""
