! The first image reads every other image's number.
program images
    implicit none
    integer :: number[*], image, total

    number = this_image()
    sync all
    if (this_image() == 1) then
        total = 0
        do image = 1, num_images()
            total = total + number[image]
        end do
        print '(i0, a, i0)', num_images(), ' images, whose numbers add up to ', total
    end if
    sync all
end program
